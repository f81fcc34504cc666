#include "ui/panels/program_run.hpp"

#include <QBoxLayout>
#include <QRegularExpression>
#include <QScrollBar>

#include "ui/strings.hpp"

namespace lockstep::ui {

ProgramRun::ProgramRun(QWidget* parent, const api::Context& settings,
                       const api::FollowRequest& request)
    : QDialog(parent) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(request.settings.check ? "Checking a program" : "Capturing a program");
  output_->setMaximumBlockCount(2000);
  output_->setPlaceholderText("The program has printed nothing.");
  progress_->setAccessibleName("Progress");
  progress_->setRange(0, 0);
  button_->setObjectName("stopProgram");
  button_->setAutoDefault(false);
  connect(button_, &QPushButton::clicked, this, &ProgramRun::reject);
  auto* row = new QHBoxLayout;
  row->addWidget(state_, 1);
  row->addWidget(progress_, 1);
  row->addWidget(button_);
  Names words;
  for (const std::string& word : request.command) words.push_back(shell_word(word));
  auto* column = new QVBoxLayout(this);
  column->addWidget(plainLabel("", qt(join(words, " ")).left(400)));
  column->addWidget(output_, 1);
  column->addWidget(problem_);
  column->addLayout(row);
  resize(720, 400);

  connect(&jobs_, &Jobs::printed, this, &ProgramRun::addOutput);
  connect(&jobs_, &Jobs::progressed, this, [this](const std::string&, const std::string& what) {
    if (!stop_.stop_requested()) state_->setText(qt(what + " so far"));
  });
  connect(&jobs_, &Jobs::failed, this, [this](ExitStatus status, const std::string& message) {
    running_ = false;
    status == ExitStatus::interrupted ? reject() : showFailure(message);
  });
  jobs_.submit(Jobs::Queue::check, [=, this, stop = stop_](const Job& job) mutable {
    const std::stop_callback onClosing(job.stop, [&stop] { stop.request_stop(); });
    api::Context context = job.context(settings);
    context.stop = stop.get_token();
    job.post([this, captures = api::follow_program(context, request)] {
      running_ = false;
      Q_EMIT ended(captures, output_->toPlainText().toStdString());
      accept();
    });
  });
}

void ProgramRun::reject() {
  if (!running_) return QDialog::reject();
  stop_.request_stop();
  state_->setText("Stopping…");
}

void ProgramRun::addOutput(const std::string& text) {
  constexpr int longestLine = 2000;  // Qt lays out a whole line again at each addition.
  QString plain = qt(text).remove(QRegularExpression("\x1b\\[[0-9;?]*[A-Za-z]"));
  plain.replace("\r\n", "\n");
  QScrollBar* bar = output_->verticalScrollBar();
  const bool follows = bar->value() == bar->maximum();
  QTextCursor end(output_->document());
  end.movePosition(QTextCursor::End);
  if (end.positionInBlock() > longestLine) plain.prepend('\n');
  end.insertText(plain);
  if (follows) bar->setValue(bar->maximum());
}

void ProgramRun::showFailure(const std::string& message) {
  showText(problem_, message.ends_with('.') ? message : as_sentence(message));
  state_->clear();
  progress_->hide();
  button_->setText("Close");
  button_->setDefault(true);
  button_->setFocus();
}

}  // namespace lockstep::ui
