#pragma once

#include "ui/work/session.hpp"

namespace lockstep::ui {

/// Runs exports and queues beside the session's work, on inputs and workers of their own. They run
/// one after the other, since each may take all the memory that is allowed.
class Background : public QObject {
  Q_OBJECT

 public:
  struct Work {
    std::string title;
    io::Path output;
    std::function<void(const api::Context&, const Job&)> run;
    /// Hears on the window's thread how the work ended, also if it never began.
    std::function<void(ExitStatus, const std::string& message)> ended;
    std::stop_source stop;
  };

  Background(const Session& session, QObject* parent);

  /// Returns the token by which to cancel it.
  std::stop_token submit(Work work);
  void cancel(const std::stop_token& token);
  void cancelAll();

  /// The first is running.
  [[nodiscard]] const std::deque<Work>& pending() const { return pending_; }

  Jobs jobs;

 Q_SIGNALS:
  void changed();

 private:
  void startFirst();
  void endFirst(ExitStatus status, const std::string& message);

  const Session& session_;
  std::deque<Work> pending_;
};

}  // namespace lockstep::ui
