#include "ui/work/stage_model.hpp"

#include <QFont>
#include <QMimeData>
#include <cmath>

#include <fmt/format.h>

#include "ui/strings.hpp"
#include "ui/theme.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

constexpr const char* stageMime = "application/x-lockstep-stage";

QString cellText(const StageModel::Row& row, int column) {
  if (column == StageModel::Name) return qt(row.title);
  if (column == StageModel::Site) return qt(shortSite(row.site));
  if (column == StageModel::Status) return qt(row.status);
  const double seconds = column == StageModel::Time ? row.seconds : row.referenceSeconds;
  return std::isfinite(seconds) ? qt(briefTime(seconds)) : "";
}

}  // namespace

StageModel::StageModel(Session& session, Checks& checks) : session_(session), checks_(checks) {
  connect(&session.document, &Document::changed, this, &StageModel::refresh);
  for (const auto signal : {&Session::planned, &Session::ran, &Session::backendChanged})
    connect(&session, signal, this, &StageModel::refresh);
  connect(&checks, &Checks::changed, this, &StageModel::refresh);
  const auto mark = [this](const std::string& stage) {
    if (std::exchange(running_, stage) != stage) refresh();
  };
  connect(&session.jobs, &Jobs::progressed, this, mark);
  connect(&session.jobs, &Jobs::finished, this, [mark] { mark(""); });
}

void StageModel::addVerdict(Row& row, std::size_t line) const {
  const Check& check = checks_.check();
  const StageReport& stage = check.report.stages[line];
  const Verdict verdict = stage.judgement.verdict;
  row.line = line;
  row.mark = verdict;
  row.status = stage.mismatch.empty() ? std::string(name_of(verdict)) : stage.mismatch;
  if (check.kind == Check::Kind::pin && verdict == Verdict::diverged) {
    row.status = "changed";
    row.mark = Verdict::inconclusive;
  }
  if (std::isfinite(stage.seconds)) row.seconds = stage.seconds;
  row.referenceSeconds = stage.reference_seconds;
  row.tip += "\n" + explain(stage);
}

StageModel::Row StageModel::rowOf(const StageDefinition& stage) const {
  Row row{Row::Kind::stage, stage.name, stage.declaration->summary, stage.enabled ? "" : "skipped",
          stage.enabled};
  if (stage.declaration->name != stage.name) row.tip.insert(0, stage.declaration->name + ": ");
  if (!stage.enabled) return row;
  if (const Session::Run* run = session_.runOf(stage.name); run && run->failure.empty()) {
    row.status = !run->stage.warnings.empty() ? "warning" : run->whole ? "done" : "preview";
    row.seconds = run->stage.seconds;
  } else if (run) {
    row.status = "failed";
    row.mark = Verdict::failed;
  }
  if (const auto line = checks_.lineOf(stage.name)) addVerdict(row, *line);
  if (stage.name == running_ && !row.line) row.status = "running…";
  return row;
}

StageModel::Row StageModel::rowOfStep(std::size_t line) const {
  const StageReport& stage = program_->lines.stages[line];
  const api::ListedStep& listed = program_->steps[line];
  Row row{.kind = Row::Kind::stored,
          .name = stage.label(),
          .tip = listed.account,
          .status = listed.status,
          .line = line,
          .title = "The program's end"};
  if (listed.judged) row.mark = stage.judgement.verdict;
  if (!listed.step || !stage.launch) return row;
  const bool isLaunch = listed.step->is_launch();
  row.title = fmt::format("{}  {}", listed.step->number, isLaunch ? stage.id : inWords(stage.id));
  row.site = stage.launch->site;
  if (isLaunch) row.tip.insert(0, stage.launch->kernel.substr(0, 400) + "\n");
  return row;
}

std::vector<StageModel::Row> StageModel::currentRows() const {
  std::vector<Row> rows;
  const Check& check = checks_.check();
  if (program_) {
    for (std::size_t line = 0; line < program_->steps.size(); ++line)
      rows.push_back(rowOfStep(line));
  } else if (check.kind == Check::Kind::stored) {
    for (const StageReport& stage : check.report.stages) {
      rows.push_back({.kind = Row::Kind::stored,
                      .name = stage.label(),
                      .tip = stage.kind,
                      .title = stage.label()});
      addVerdict(rows.back(), rows.size() - 1);
    }
  } else {
    const Pipeline& pipeline = session_.document.pipeline();
    for (const InputDefinition& input : pipeline.inputs)
      rows.push_back({Row::Kind::input, input.name, input.path, "input"});
    for (const StageDefinition& stage : pipeline.stages) rows.push_back(rowOf(stage));
    if (Row* culprit = find_named(rows, session_.partial_plan().culprit)) {
      culprit->status = "problem";
      culprit->mark = Verdict::failed;
      culprit->tip = session_.partial_plan().problem;
    }
    for (Row& row : rows) {
      row.title = inWords(row.name);
      row.tip.insert(0, row.name + "\n");
    }
  }
  const StageReport* first = check.report.first_divergence();
  for (Row& row : rows)
    row.first =
        row.line && &check.report.stages[*row.line] == first && check.kind != Check::Kind::pin;
  return rows;
}

void StageModel::refresh() {
  const auto& program = checks_.check().program;
  if (std::exchange(program_, program) == program && program) return;
  std::vector<Row> rows = currentRows();
  if (names_of(rows) != names_of(rows_)) {
    beginResetModel();
    rows_ = std::move(rows);
    endResetModel();
  } else if (!rows.empty()) {
    rows_ = std::move(rows);
    Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, Columns - 1));
  }
  Q_EMIT headerDataChanged(Qt::Horizontal, 0, Columns - 1);
}

int StageModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int StageModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : Columns;
}

QVariant StageModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Row& row = rows_[index.row()];
  const int column = index.column();
  if (role == Qt::EditRole && column == Name) return qt(row.name);
  if (role == Qt::DisplayRole || role == Qt::EditRole) return cellText(row, column);
  if (role == Qt::ToolTipRole) return asTip(row.tip);
  if (role == Qt::DecorationRole && column == Status && row.mark) return verdictIcon(*row.mark);
  if (role == Qt::CheckStateRole && column == Name && row.kind == Row::Kind::stage)
    return row.enabled ? Qt::Checked : Qt::Unchecked;
  if (role == Qt::TextAlignmentRole && (column == Time || column == ReferenceTime))
    return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role == Qt::BackgroundRole && row.first) return verdictColor(Verdict::diverged);
  if (role == Qt::ForegroundRole && row.first) return QColor(Qt::white);
  if (role != Qt::FontRole) return {};
  QFont font;
  font.setBold(row.first);
  font.setItalic(row.kind == Row::Kind::input);
  font.setStrikeOut(!row.enabled && column == Name);
  return font;
}

QVariant StageModel::headerData(int section, Qt::Orientation way, int role) const {
  if (way != Qt::Horizontal || role != Qt::DisplayRole || section < 0 || section >= Columns)
    return {};
  return QStringList{program_ ? "Step" : "Stage", "Result", "Time", "Ref.", "Called from"}[section];
}

Qt::ItemFlags StageModel::flags(const QModelIndex& index) const {
  if (!index.isValid()) return Qt::ItemIsDropEnabled;
  Qt::ItemFlags flags = Qt::ItemIsEnabled | Qt::ItemIsSelectable;
  const Row::Kind kind = rows_[index.row()].kind;
  if (kind == Row::Kind::stage) flags |= Qt::ItemIsDragEnabled;
  if (index.column() != Name || kind == Row::Kind::stored) return flags;
  return flags | Qt::ItemIsEditable |
         (kind == Row::Kind::stage ? Qt::ItemIsUserCheckable : Qt::NoItemFlags);
}

bool StageModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (!(flags(index) & Qt::ItemIsEditable)) return false;
  const std::string name = rows_[index.row()].name;
  // The change is put off, as the view is still using the index.
  const auto ask = [=, this] {
    if (role == Qt::CheckStateRole) Q_EMIT enablingAsked(name, value == Qt::Checked);
    if (role == Qt::EditRole) Q_EMIT renamingAsked(name, value.toString().trimmed().toStdString());
  };
  return QMetaObject::invokeMethod(this, ask, Qt::QueuedConnection);
}

QStringList StageModel::mimeTypes() const { return {stageMime}; }

QMimeData* StageModel::mimeData(const QModelIndexList& indexes) const {
  auto* data = new QMimeData;
  data->setData(stageMime, QByteArray::fromStdString(rows_[indexes.front().row()].name));
  return data;
}

bool StageModel::dropMimeData(const QMimeData* data, Qt::DropAction /*action*/, int row,
                              int /*column*/, const QModelIndex& /*parent*/) {
  const Pipeline& pipeline = session_.document.pipeline();
  const StageDefinition* stage = find_named(pipeline.stages, data->data(stageMime).toStdString());
  if (!stage) return false;
  const Index from = stage - pipeline.stages.data();
  const Index gap = std::max<Index>(0, (row < 0 ? rowCount() : row) - std::ssize(pipeline.inputs));
  return QMetaObject::invokeMethod(
      this, [=, this] { Q_EMIT movingAsked(from, gap > from ? gap - 1 : gap); },
      Qt::QueuedConnection);
}

}  // namespace lockstep::ui
