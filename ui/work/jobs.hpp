#pragma once

#include <QObject>
#include <QThread>
#include <deque>
#include <functional>
#include <optional>

#include "core/api/context.hpp"
#include "core/base/stopwatch.hpp"
#include "core/execute/observer.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep::ui {

class Jobs;

/// A running job's link to the window.
class Job {
 public:
  Job(Jobs& jobs, std::stop_token token) : stop(std::move(token)), jobs_(jobs) {}

  /// Runs on the window's thread, unless the job has been cancelled by then.
  void post(std::function<void()> result) const;

  /// The settings, with this job's progress, printing and cancelling.
  [[nodiscard]] api::Context context(api::Context settings) const;

  const std::stop_token stop;

 private:
  void progress(const std::string& stage, const std::string& what, double fraction) const;
  void print(const std::string& text) const;

  Jobs& jobs_;
  mutable std::string reported_;
  mutable Stopwatch sinceReport_;
};

/// Does work on a thread of its own, in order. One thread reads all files, as their libraries need.
class Jobs : public QObject {
  Q_OBJECT

 public:
  /// A new job replaces one that waits in the same queue, except in `save` and `upkeep`.
  enum class Queue { open, plan, view, before, check, save, upkeep };
  using Work = std::function<void(const Job&)>;
  using Failure =
      std::function<void(ExitStatus, const std::string& message, const std::string& stage)>;

  Jobs();
  ~Jobs() override { shutDown(); }

  /// Without `onFailure`, an exception is signalled as `failed`.
  void submit(Queue queue, Work work, Failure onFailure = {});

  /// Cancels the jobs of those queues, whether they wait or run.
  void cancel(std::initializer_list<Queue> lanes);

  /// Cancels everything, and waits for the thread.
  void shutDown();

  [[nodiscard]] bool isBusy() const { return running_.has_value(); }
  [[nodiscard]] bool isBusy(Queue queue) const;

 Q_SIGNALS:
  void started();
  void finished();
  void progressed(const std::string& stage, const std::string& what, double fraction);
  void printed(const std::string& text);
  void failed(ExitStatus status, const std::string& message);

 private:
  struct Entry {
    Queue queue;
    Work work;
    Failure onFailure;
    std::stop_source stop;
  };

  void startNext();
  void perform(const Entry& entry);

  QThread thread_;
  QObject onThread_;
  std::deque<Entry> waiting_;
  std::optional<Entry> running_;
};

}  // namespace lockstep::ui
