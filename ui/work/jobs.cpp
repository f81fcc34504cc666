#include "ui/work/jobs.hpp"

#include <algorithm>

namespace lockstep::ui {

void Job::post(std::function<void()> result) const {
  QMetaObject::invokeMethod(&jobs_, [token = stop, deliver = std::move(result)] {
    if (!token.stop_requested()) deliver();
  });
}

void Job::progress(const std::string& stage, const std::string& what, double fraction) const {
  if (stage == reported_ && sinceReport_.seconds() < 0.05) return;
  reported_ = stage;
  sinceReport_ = {};
  post([=, &jobs = jobs_] { Q_EMIT jobs.progressed(stage, what, fraction); });
}

void Job::print(const std::string& text) const {
  post([text, &jobs = jobs_] { Q_EMIT jobs.printed(text); });
}

api::Context Job::context(api::Context settings) const {
  reported_ = "?";
  settings.stop = stop;
  settings.on_progress = [this](const api::ProgressEvent& event) {
    progress(event.stage, event.what,
             (static_cast<double>(event.step) + event.fraction) / static_cast<double>(event.steps));
  };
  settings.on_print = std::bind_front(&Job::print, this);
  return settings;
}

Jobs::Jobs() {
  onThread_.moveToThread(&thread_);
  thread_.start();
}

void Jobs::shutDown() {
  waiting_.clear();
  if (running_) running_->stop.request_stop();
  thread_.quit();
  thread_.wait();
}

void Jobs::submit(Queue queue, Work work, Failure onFailure) {
  if (queue < Queue::save)
    std::erase_if(waiting_, [&](const Entry& entry) { return entry.queue == queue; });
  if (!onFailure)
    onFailure = [this](ExitStatus status, const std::string& message, const std::string&) {
      Q_EMIT failed(status, message);
    };
  waiting_.push_back({queue, std::move(work), std::move(onFailure)});
  if (!running_) startNext();
}

void Jobs::cancel(std::initializer_list<Queue> lanes) {
  const auto meant = [&](const Entry& entry) { return std::ranges::count(lanes, entry.queue) > 0; };
  std::erase_if(waiting_, meant);
  if (running_ && meant(*running_)) running_->stop.request_stop();
}

bool Jobs::isBusy(Queue queue) const {
  return (running_ && running_->queue == queue && !running_->stop.stop_requested()) ||
         std::ranges::count(waiting_, queue, &Entry::queue) > 0;
}

void Jobs::startNext() {
  running_ = waiting_.front();
  QMetaObject::invokeMethod(&onThread_, [this, entry = waiting_.front()] { perform(entry); });
  waiting_.pop_front();
  Q_EMIT started();
}

void Jobs::perform(const Entry& entry) {
  const Job job(*this, entry.stop.get_token());
  try {
    entry.work(job);
  } catch (const std::exception& error) {
    job.post(std::bind_front(entry.onFailure, exit_status_of(error), message_of(error),
                             stage_of(error)));
  }
  QMetaObject::invokeMethod(this, [this] {
    running_.reset();
    if (!waiting_.empty()) startNext();
    Q_EMIT finished();
  });
}

}  // namespace lockstep::ui
