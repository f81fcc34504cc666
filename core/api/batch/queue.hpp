#pragma once

#include <deque>
#include <mutex>

#include "core/api/batch/item.hpp"

namespace lockstep::batch {

/// Hands a batch's items to this process's workers, and keeps their states. Any thread may use it,
/// and it calls the caller's callbacks one at a time.
class Queue {
 public:
  /// `waiting` is the order of work for all ranks, which have that many `workers` together. A rank
  /// takes an item by making its folder in `tickets`, which is atomic on any file system. One rank
  /// alone has no such folder.
  Queue(const api::Context& context, const BatchRequest& request, std::vector<BatchItem> states,
        const std::vector<std::size_t>& waiting, std::size_t workers, Path tickets);

  /// The next item. One is taken `ahead` of a worker's need only while the others have enough.
  std::optional<std::size_t> take(bool ahead);
  void give_back(std::size_t index);

  /// Hands out no more items.
  void close(const std::string& reason);
  [[nodiscard]] bool is_closed() const;
  /// Notes why one of the workers takes no more items.
  void retire(const std::string& reason);

  [[nodiscard]] BatchItem state_of(std::size_t index) const;
  void update(const BatchItem& state);
  void show(std::size_t index, const api::ProgressEvent& progress);
  void print(const std::string& text) const;

  /// These two are for when the work has ended.
  [[nodiscard]] const std::vector<BatchItem>& states() const { return states_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  const api::Context& context_;
  const BatchRequest& request_;
  std::vector<BatchItem> states_;
  std::deque<std::size_t> waiting_;
  std::size_t count_;
  std::size_t settled_ = 0;  ///< The items that have ended here, or that other ranks took.
  std::size_t workers_;
  Path tickets_;
  bool closed_ = false;
  std::string reason_;
  mutable std::mutex mutex_;
};

}  // namespace lockstep::batch
