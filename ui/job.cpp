#include "ui/job.hpp"

namespace lockstep::ui {

void Job::start(Work work) {
  if (std::exchange(running_, true)) return;
  thread_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) {
    ExitStatus status = ExitStatus::done;
    QString message;
    try {
      status = work(stop);
    } catch (const std::exception& error) {
      status = exit_status_of(error);
      message = QString::fromStdString(message_of(error));
    }
    post([this, status, message] {
      running_ = false;
      Q_EMIT finished(status, message);
    });
  });
}

void Job::post(std::function<void()> action) {
  QMetaObject::invokeMethod(this, std::move(action), Qt::QueuedConnection);
}

}  // namespace lockstep::ui
