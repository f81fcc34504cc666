#include "ui/commands/workbench.hpp"

#include <QStatusBar>

#include "ui/strings.hpp"

namespace lockstep::ui {

Workbench::Workbench(QMainWindow& mainWindow, Settings settings)
    : window(mainWindow), session(std::move(settings)) {
  notices->attempt = [this](const Command& command) { attempt(command); };
  connect(list, &StageList::chosen, this, [this](const std::string& name) {
    form->select(isEditing() ? name : "");
    view->select(name);
  });
  connect(view, &StageView::changed, this, [this] {
    const StageModel::Row* row = find_named(model.rows(), view->shown());
    results->selectLine(row ? row->line : std::nullopt);
    updateActions();
  });
  connect(results, &Results::linePicked, this,
          [this](Index line) { list->select(checks.check().report.stages[line].label()); });
  connect(form, &Form::fieldAsked, this, &Workbench::goTo);
  connect(&session.jobs, &Jobs::failed, this, &Workbench::fail);
  connect(&session, &Session::viewFailed, this, [this](const std::string& message) {
    showError(message);
    view->viewer->explainAbsence("There is no result.");
  });
  connect(&checks, &Checks::done, this, &Workbench::tell);
  for (const auto signal : {&Jobs::started, &Jobs::finished})
    connect(&session.jobs, signal, this, &Workbench::updateActions);
  for (const auto signal : {&Session::planned, &Session::backendChanged})
    connect(&session, signal, this, [this] { notices->dismiss("error"); });
}

QAction* Workbench::add(QMenu& menu, const char* name, const QString& text,
                        const QKeySequence& keys, const Command& command,
                        const Condition& possible) {
  QAction* made = menu.addAction(text);
  made->setObjectName(name);
  made->setShortcut(keys);
  if (!keys.isEmpty())
    made->setToolTip(made->toolTip() + ": " + keys.toString(QKeySequence::NativeText));
  connect(made, &QAction::triggered, this, [=, this] { attempt(command); });
  if (possible) conditions_.emplace_back(made, possible);
  return made;
}

void Workbench::attempt(const Command& command) try {
  notices->dismiss("error");
  form->commit();
  command();
  updateActions();
} catch (const std::exception& error) {
  fail(exit_status_of(error), message_of(error));
}

void Workbench::fail(ExitStatus status, const std::string& message) {
  outcome = status;
  failure = message;
  showError(message);
}

void Workbench::showError(const std::string& message) const {
  constexpr std::size_t mostLines = 3;
  constexpr qsizetype mostLetters = 600;
  results->addMessage(message + "\n");
  Names lines = split(message, '\n');
  if (lines.size() > mostLines || std::ssize(message) > mostLetters)
    results->reveal(results->messages);
  lines.resize(std::min(lines.size(), mostLines));
  notices->show({"error", qt(join(lines, "\n")).left(mostLetters).toStdString(), Verdict::failed,
                 remedies(message, "")});
}

std::vector<Notice::Button> Workbench::remedies(const std::string& message,
                                                const std::string& culprit) const {
  if (const auto field = isEditing() ? fieldToMend(message, pipeline(), culprit) : std::nullopt)
    return {{goToText(*field), [this, field] { goTo(*field); }}};
  if (culprit.empty()) return {};
  return {{"Go there", [this, culprit] { list->select(culprit); }}};
}

void Workbench::goTo(const FieldPlace& field) const {
  if (!find_named(model.rows(), field.row)) return Q_EMIT form->scanAsked();
  list->select(field.row);
  form->parentWidget()->show();
  form->focusField(field.key);
}

void Workbench::tell(const std::string& message) const {
  window.statusBar()->showMessage(qt(message), 10'000);
  results->addMessage(message + "\n");
}

void Workbench::updateActions() const {
  for (const auto& [made, possible] : conditions_) made->setEnabled(possible());
}

bool Workbench::isEditing() const {
  return checks.check().kind != Check::Kind::stored && !session.document.isEmpty();
}

}  // namespace lockstep::ui
