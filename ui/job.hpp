#pragma once

#include <QObject>
#include <functional>
#include <thread>

#include "core/error.hpp"

namespace lockstep::ui {

/// One piece of work at a time, off the UI thread.
class Job : public QObject {
  Q_OBJECT

 public:
  using Work = std::function<ExitStatus(const std::stop_token&)>;

  using QObject::QObject;

  [[nodiscard]] bool isRunning() const { return running_; }
  void start(Work work);
  void cancel() { thread_.request_stop(); }

  /// For the work to call: runs `action` on the UI thread, in order and before `finished`.
  void post(std::function<void()> action);

 Q_SIGNALS:
  /// `error` is empty unless the work threw.
  void finished(lockstep::ExitStatus status, const QString& error);

 private:
  bool running_ = false;
  std::jthread thread_;
};

}  // namespace lockstep::ui
