#pragma once

#include <QMainWindow>

#include "ui/panels/form.hpp"
#include "ui/panels/notices.hpp"
#include "ui/panels/results.hpp"
#include "ui/panels/stage_list.hpp"
#include "ui/panels/stage_view.hpp"
#include "ui/panels/start_page.hpp"

namespace lockstep::ui {

/// The parts of the window, for the commands that work on them. The window owns the widgets.
class Workbench : public QObject {
 public:
  using Command = std::function<void()>;
  using Condition = std::function<bool()>;

  Workbench(QMainWindow& mainWindow, Settings settings);
  ~Workbench() override { session.jobs.shutDown(); }

  QAction* add(QMenu& menu, const char* name, const QString& text, const QKeySequence& keys,
               const Command& command, const Condition& possible = {});

  /// Runs a command on what has been typed so far, and shows what it throws.
  void attempt(const Command& command);

  /// Wraps a dialog's callback, which runs long after its command, in `attempt`.
  template <class Callback>
  auto guarded(Callback callback) {
    return [=, this](const auto&... values) { attempt([&] { callback(values...); }); };
  }

  void fail(ExitStatus status, const std::string& message);
  void showError(const std::string& message) const;
  /// The button that goes to the field which mends what a message says, or else to its culprit.
  [[nodiscard]] std::vector<Notice::Button> remedies(const std::string& message,
                                                     const std::string& culprit) const;
  void goTo(const FieldPlace& field) const;
  /// A notice's button for the action of that name.
  [[nodiscard]] Notice::Button button(const std::string& text, const char* name) const {
    return {text, [this, name] { action(name)->trigger(); }};
  }
  void tell(const std::string& message) const;
  void updateActions() const;

  [[nodiscard]] QAction* action(const QString& name) const {
    return window.findChild<QAction*>(name);
  }

  /// Whether the list shows the document, and not a stored check.
  [[nodiscard]] bool isEditing() const;
  [[nodiscard]] bool hasStages() const { return isEditing() && !pipeline().stages.empty(); }
  [[nodiscard]] const Pipeline& pipeline() const { return session.document.pipeline(); }

  QMainWindow& window;
  Session session;
  Checks checks{session};
  StageModel model{session, checks};
  StageList* const list = new StageList(model);
  Form* const form = new Form(session);
  StageView* const view = new StageView(session, checks, model);
  Results* const results = new Results(session, checks);
  Notices* const notices = new Notices;
  StartPage* const start = new StartPage;

  /// The exit status that the last action would have had as a command.
  ExitStatus outcome = ExitStatus::done;
  std::string failure;

 private:
  std::vector<std::pair<QAction*, Condition>> conditions_;
};

}  // namespace lockstep::ui
