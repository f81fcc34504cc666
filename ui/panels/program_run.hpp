#pragma once

#include <QDialog>
#include <QProgressBar>
#include <QPushButton>

#include "core/api/captures/following.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/work/jobs.hpp"

namespace lockstep::ui {

/// Runs a watched program beside the window's other work, and shows its output and its progress.
/// It closes and deletes itself once there are steps to list, and otherwise stays to say why not.
class ProgramRun : public QDialog {
  Q_OBJECT

 public:
  ProgramRun(QWidget* parent, const api::Context& settings, const api::FollowRequest& request);

  /// Stops the program, or closes the dialog if that has ended.
  void reject() override;

 Q_SIGNALS:
  void ended(const api::OpenCaptures& captures, const std::string& printed);

 private:
  void addOutput(const std::string& text);
  void showFailure(const std::string& message);

  QPlainTextEdit* output_ = textView("The program's output");
  QLabel* state_ = plainLabel("programState", "Starting…");
  QLabel* problem_ = errorLabel("programProblem");
  QProgressBar* progress_ = new QProgressBar;
  QPushButton* button_ = new QPushButton("Stop");
  bool running_ = true;
  std::stop_source stop_;  ///< Unlike cancelling the job, this keeps the steps up to then.
  Jobs jobs_;
};

}  // namespace lockstep::ui
