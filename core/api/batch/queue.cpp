#include "core/api/batch/queue.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lockstep::batch {

Queue::Queue(const api::Context& context, const BatchRequest& request,
             std::vector<BatchItem> states, const std::vector<std::size_t>& waiting,
             std::size_t workers, Path tickets)
    : context_(context),
      request_(request),
      states_(std::move(states)),
      waiting_(waiting.begin(), waiting.end()),
      count_(waiting.size()),
      workers_(workers),
      tickets_(std::move(tickets)) {}

std::optional<std::size_t> Queue::take(bool ahead) {
  const std::scoped_lock lock(mutex_);
  while (!closed_ && !context_.stop.stop_requested() && waiting_.size() >= (ahead ? workers_ : 1)) {
    const std::size_t index = waiting_.front();
    waiting_.pop_front();
    if (tickets_.empty() || mkdir((tickets_ / std::to_string(index)).c_str(), 0777) == 0)
      return index;
    ++settled_;
    if (errno == EEXIST) continue;
    closed_ = true;
    reason_ = fmt::format("cannot write {}: {}", tickets_.string(), system_message());
  }
  return std::nullopt;
}

void Queue::give_back(std::size_t index) {
  const std::scoped_lock lock(mutex_);
  if (!tickets_.empty()) rmdir((tickets_ / std::to_string(index)).c_str());
  waiting_.push_front(index);
}

void Queue::close(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(closed_, true)) reason_ = reason;
}

bool Queue::is_closed() const {
  const std::scoped_lock lock(mutex_);
  return closed_ || context_.stop.stop_requested();
}

void Queue::retire(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!closed_) reason_ = reason;
  if (workers_ > 1) context_.print("warning: a worker takes no more items: " + reason + "\n");
}

BatchItem Queue::state_of(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  return states_[index];
}

void Queue::update(const BatchItem& state) {
  const std::scoped_lock lock(mutex_);
  states_[state.index] = state;
  if (state.state == ItemState::done || state.state == ItemState::failed) ++settled_;
  if (request_.on_item) request_.on_item(state);
}

void Queue::show(std::size_t index, const api::ProgressEvent& progress) {
  if (!context_.on_progress) return;
  const std::scoped_lock lock(mutex_);
  const double part = (static_cast<double>(progress.step) + progress.fraction) /
                      static_cast<double>(progress.steps);
  context_.on_progress(
      {.what = fmt::format("[{}/{}] {}: {} {}", settled_ + 1, count_, states_[index].name,
                           progress.stage, progress.what),
       .fraction = (static_cast<double>(settled_) + part) / static_cast<double>(count_)});
}

void Queue::print(const std::string& text) const {
  const std::scoped_lock lock(mutex_);
  context_.print(text);
}

}  // namespace lockstep::batch
