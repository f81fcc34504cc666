#include "ui/stage_model.hpp"

#include <QFont>
#include <cmath>

#include "ui/verdict_style.hpp"

namespace lockstep::ui {

void StageModel::setPipeline(const Pipeline& pipeline) {
  beginResetModel();
  entries_.clear();
  running_.clear();
  for (const StageDefinition& stage : pipeline.stages) {
    entries_.push_back({stage.name, stage.declaration, stage.enabled});
  }
  endResetModel();
}

void StageModel::setRunning(const std::string& id) {
  if (std::exchange(running_, id) != id) refresh();
}

void StageModel::addPrinted(const std::string& id, const std::string& text) {
  constexpr std::size_t longest = 1 << 20;
  StageEntry* stage = find_named(entries_, id);
  if (!stage) return;
  stage->printed += text;
  if (stage->printed.size() > longest) stage->printed.erase(0, stage->printed.size() - longest);
}

void StageModel::record(const StageTrial& trial) {
  StageEntry* stage = find_named(entries_, trial.report.id);
  if (!stage) return;
  stage->report = trial.report;
  stage->seconds = trial.report.seconds;
  stage->warnings = trial.report.warnings;
  if (trial.phase) stage->declaration = trial.phase->declaration;
  stage->results = trial.tested;
  stage->references = trial.expected.outputs;
  refresh();
  Q_EMIT recorded(static_cast<int>(stage - entries_.data()));
}

void StageModel::record(const StageRun& run) {
  StageEntry* stage = find_named(entries_, run.id);
  if (!stage) return;
  stage->seconds = run.seconds;
  stage->warnings = run.warnings;
  for (const std::optional<Array>& output : run.outputs) {
    if (output) stage->results.push_back(*output);
  }
  refresh();
  Q_EMIT recorded(static_cast<int>(stage - entries_.data()));
}

std::optional<int> StageModel::firstDivergence() const {
  for (int row = 0; row < rowCount(); ++row) {
    const auto& report = entries_[row].report;
    if (report && is_divergence(report->judgement.verdict)) return row;
  }
  return std::nullopt;
}

int StageModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

int StageModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QString StageModel::text(const StageEntry& stage, int column) const {
  if (column == Stage) return QString::fromStdString(stage.name);
  if (column == Time) {
    return std::isfinite(stage.seconds) ? QString::fromStdString(format_seconds(stage.seconds))
                                        : QString();
  }
  if (column == Error) {
    const double error = stage.report ? stage.report->judgement.relative_l2 : not_measured;
    return error > 0 ? QString::number(error, 'e', 1) : QString();
  }
  if (!stage.enabled) return tr("skipped");
  if (stage.report)
    return QString::fromStdString(std::string(name_of(stage.report->judgement.verdict)));
  if (!stage.results.empty()) return tr("done");
  return stage.name == running_ ? tr("running…") : QString();
}

QVariant StageModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const StageEntry& stage = entry(index.row());
  if (role == Qt::DisplayRole) return text(stage, index.column());
  if (role == Qt::ToolTipRole) return QString::fromStdString(stage.declaration->summary);
  if (role == Qt::ForegroundRole && !stage.enabled) return QColor(Qt::gray);
  if (role == Qt::DecorationRole && index.column() == Status && stage.report) {
    return verdictIcon(stage.report->judgement.verdict);
  }
  if (firstDivergence() != index.row()) return {};
  if (role == Qt::BackgroundRole) return verdictColor(Verdict::diverged);
  if (role == Qt::ForegroundRole) return QColor(Qt::white);
  if (role != Qt::FontRole) return {};
  QFont bold;
  bold.setBold(true);
  return bold;
}

QVariant StageModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{tr("Stage"), tr("Verdict"), tr("Rel. L2"), tr("Time")}.value(section);
}

void StageModel::refresh() {
  if (rowCount() > 0) Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
}

}  // namespace lockstep::ui
