#include "ui/panels/results.hpp"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <cmath>

#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

std::string causeFirst(const diagnose::Diagnosis& diagnosis) {
  std::string text = diagnosis.report.stages.back().id + ": " + findings_text(diagnosis);
  if (const auto& made = diagnosis.reproducer)
    text = "Reproducer: " + made->folder + "\n" + wrapped(made->account, "  ") + "\n" + text;
  return diagnosis.experiments.empty()
             ? text
             : text + "\nExperiments\n" + experiments_text(diagnosis.experiments);
}

}  // namespace

Results::Results(Session& session, Checks& checks)
    : messages(textView("messages")), checks_(checks), findings_(textView("diagnosis")) {
  setAccessibleName("Results");
  setDocumentMode(true);
  auto* charts = new QHBoxLayout(errors_);
  charts->setContentsMargins({});
  charts->addWidget(stages_);
  charts->addWidget(iterations_);
  connect(stages_, &Plot::picked, this, &Results::linePicked);

  thumbnails->setObjectName("thumbnails");
  thumbnails->setAccessibleName("Thumbnails");
  thumbnails->setViewMode(QListView::IconMode);
  thumbnails->setMovement(QListView::Static);
  thumbnails->setWrapping(false);
  thumbnails->setSpacing(2);
  thumbnails->setIconSize({thumbnailSize, thumbnailSize});

  auto* reproduce = new QPushButton("Write a reproducer…");
  connect(reproduce, &QPushButton::clicked, this, &Results::reproducerAsked);
  auto* row = new QHBoxLayout(diagnosis_);
  row->setContentsMargins({});
  row->addWidget(findings_);
  row->addWidget(reproduce, 0, Qt::AlignTop);

  environments_->setObjectName("environments");
  environments_->setAccessibleName("Environments");
  environments_->setEditTriggers(QAbstractItemView::NoEditTriggers);
  environments_->setTabKeyNavigation(false);
  environments_->verticalHeader()->hide();
  environments_->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  environments_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  environments_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
  messages->setMaximumBlockCount(5000);

  addTab(errors_, "Errors");
  addTab(thumbnails, "Thumbnails");
  addTab(diagnosis_, "Diagnosis");
  addTab(environments_, "Environments");
  addTab(messages, "Messages");
  connect(&checks, &Checks::changed, this, &Results::showCheck);
  connect(&checks, &Checks::completed, this, [this] { setCurrentWidget(errors_); });
  connect(&checks, &Checks::diagnosed, this, [=, this] {
    showCheck();
    reproduce->setEnabled(checks_.diagnosis()->examined);
    reveal(diagnosis_);
  });
  connect(&session.jobs, &Jobs::printed, this, &Results::addMessage);
  showThumbnails({});
  showCheck();
}

void Results::reveal(QWidget* tab) {
  setCurrentWidget(tab);
  Q_EMIT wanted();
}

void Results::showTab(QWidget* tab, bool filled) {
  if (!filled && currentWidget() == tab) Q_EMIT emptied();
  setTabVisible(indexOf(tab), filled);
}

void Results::addMessage(const std::string& text) const {
  messages->moveCursor(QTextCursor::End);
  messages->insertPlainText(qt(withoutOptions(text)));
}

void Results::showThumbnails(const std::vector<Thumbnail>& pictures) {
  const QSignalBlocker quiet(thumbnails);
  thumbnails->clear();
  for (const auto& [image, label] : pictures) {
    QIcon icon(QPixmap::fromImage(image));
    icon.addPixmap(QPixmap::fromImage(image), QIcon::Selected);
    thumbnails->addItem(new QListWidgetItem(icon, qt(label)));
  }
  showTab(thumbnails, !pictures.empty());
  if (!pictures.empty()) reveal(thumbnails);
}

void Results::showCheck() {
  const Check& check = checks_.check();
  Chart chart{"Relative error of", {{"its own"}, {"drift so far"}}, true};
  const StageReport* first = check.report.first_divergence();
  for (const StageReport& stage : check.report.stages) {
    if (&stage == first) chart.marked = chart.ticks.size();
    chart.ticks << qt(stage.label());
    chart.curves[0].values.push_back(stage.judgement.relative_l2);
    chart.curves[1].values.push_back(stage.drift);
  }
  if (check.kind != Check::Kind::backends) chart.curves = {{"its result", chart.curves[0].values}};
  stages_->setChart(chart);
  showEnvironments(check.report);
  const auto& diagnosis = checks_.diagnosis();
  if (diagnosis) {
    findings_->setPlainText(qt(diagnosis->examined
                                   ? causeFirst(*diagnosis)
                                   : "Nothing diverges, so there is nothing to diagnose."));
  }
  showTab(errors_, check.kind != Check::Kind::none);
  showTab(environments_, check.complete);
  showTab(diagnosis_, diagnosis.has_value());
}

void Results::selectLine(std::optional<std::size_t> line) {
  Chart chart{"Iteration", {{"its own error"}, {"drift"}}, true, {1, 1}};
  if (line) {
    const StageReport& stage = checks_.check().report.stages[*line];
    for (const auto& [own, drift] : stage.iteration_errors) {
      chart.curves[0].values.push_back(own);
      chart.curves[1].values.push_back(drift);
    }
    if (stage.phase == "step") chart.marked = stage.iteration.value_or(1) - 1;
  }
  iterations_->setVisible(!chart.curves[0].values.empty());
  iterations_->setChart(chart);
}

void Results::showEnvironments(const Report& report) {
  environments_->setRowCount(0);
  environments_->setHorizontalHeaderLabels(
      {"", qt(report.wording.reference + ": " + report.reference.name),
       qt(report.wording.tested + ": " + report.backend.name)});
  const auto addRow = [&](const Names& texts, bool changed) {
    const int row = environments_->rowCount();
    environments_->insertRow(row);
    QFont weight = font();
    weight.setBold(changed);
    for (int column = 0; column < 3; ++column) {
      auto* cell = new QTableWidgetItem(qt(texts[column]));
      cell->setFont(weight);
      environments_->setItem(row, column, cell);
    }
  };
  const std::vector<Change> changes = report.changes();
  for (const auto& [name, before, after] : changes) addRow({name, before, after}, true);
  for (const auto& [name, value] : report.backend.environment) {
    const auto theirs = report.reference.environment.find(name);
    if (!find_named(changes, name))
      addRow({name, theirs == report.reference.environment.end() ? "" : theirs->second, value},
             false);
  }
}

}  // namespace lockstep::ui
