#include "ui/commands/background_status.hpp"

#include <QMessageBox>
#include <QPushButton>
#include <QStatusBar>
#include <QToolButton>

#include "ui/strings.hpp"

namespace lockstep::ui {

BackgroundStatus::BackgroundStatus(Workbench& bench, Background& background)
    : QObject(&bench), bench_(bench), background_(background) {
  const int em = row_->fontMetrics().height();
  activity_->setWordWrap(false);
  progress_->setAccessibleName("Progress of the export");
  progress_->setFixedSize(140, em);
  progress_->setTextVisible(false);
  auto* stop = new QToolButton;
  stop->setText("Stop");
  stop->setObjectName("Stop writing");
  stop->setAccessibleName("Stop writing");
  stop->setFixedHeight(em + 4);
  auto* layout = new QHBoxLayout(row_);
  layout->setContentsMargins({});
  for (QWidget* part : std::initializer_list<QWidget*>{activity_, progress_, stop})
    layout->addWidget(part);
  bench.window.statusBar()->addPermanentWidget(row_);
  row_->hide();

  connect(stop, &QToolButton::clicked, this, [&bench] { bench.action("stopWriting")->trigger(); });
  connect(&background, &Background::changed, this, &BackgroundStatus::refresh);
  connect(&background.jobs, &Jobs::printed, this,
          [&bench](const std::string& text) { bench.results->addMessage(text); });
  connect(&background.jobs, &Jobs::progressed, this,
          [this](const std::string& stage, const std::string& what, double fraction) {
            showDetail(stage.empty() ? what : stage);
            progress_->setRange(0, 1000);
            progress_->setValue(static_cast<int>(1000 * fraction));
          });
  bench.window.installEventFilter(this);
}

void BackgroundStatus::showDetail(const std::string& detail) {
  const auto& pending = background_.pending();
  if (pending.empty()) return;
  std::string text = pending.front().title;
  if (pending.size() > 1) text += " (" + std::to_string(pending.size() - 1) + " more to come)";
  if (!detail.empty()) text += ": " + (detail.starts_with("writing ") ? "writing" : detail);
  const QFontMetrics metrics = activity_->fontMetrics();
  activity_->setText(metrics.elidedText(qt(text), Qt::ElideMiddle, 22 * metrics.height()));
}

void BackgroundStatus::refresh() {
  const bool busy = !background_.pending().empty();
  row_->setVisible(busy);
  progress_->setRange(0, 0);
  showDetail("");
  bench_.updateActions();
  // A failure keeps the window open, or nobody would learn of it.
  if (!busy && std::exchange(closeDue_, false) && bench_.failure.empty()) bench_.window.close();
}

bool BackgroundStatus::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::Close || background_.pending().empty()) return false;
  event->ignore();
  askToClose();
  return true;
}

void BackgroundStatus::askToClose() {
  closeDue_ = false;
  auto* question = new QMessageBox(
      QMessageBox::Warning, "Still writing",
      qt(background_.pending().front().title +
         " is not done yet. If you stop it, the files that are complete stay, and the file that is "
         "being written is not made."),
      QMessageBox::Cancel, &bench_.window);
  question->setTextFormat(Qt::PlainText);
  question->setAttribute(Qt::WA_DeleteOnClose);
  for (const bool stop : {false, true}) {
    QPushButton* button =
        question->addButton(stop ? "&Stop and close" : "Close &when done",
                            stop ? QMessageBox::DestructiveRole : QMessageBox::AcceptRole);
    button->setObjectName(button->text().remove('&'));
    if (!stop) question->setDefaultButton(button);
    const auto close = [this, stop] {
      bench_.failure.clear();
      closeDue_ = true;
      if (stop) background_.cancelAll();
      if (!stop) bench_.tell("The window will close when the files are written.");
      refresh();
    };
    connect(button, &QPushButton::clicked, this, close, Qt::QueuedConnection);
  }
  question->open();
}

}  // namespace lockstep::ui
