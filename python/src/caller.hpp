#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "core/api/local/session.hpp"
#include "core/base/stopwatch.hpp"
#include "python/src/arrays.hpp"

namespace lockstep::python {

/// The Python thread that made one call. The work runs without the GIL. All that it needs of Python
/// is done on this thread, which so keeps its signals, its current stream and its warning filters.
class Caller {
 public:
  Caller();
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  /// Runs the work on a helper thread, and meanwhile watches for Ctrl-C.
  void wait_for(const std::function<void()>& work);
  /// Runs work that only queues kernels on this thread, and watches for Ctrl-C where it reports.
  void run_directly(const std::function<void()>& work);
  void run_at(const api::Venue& venue, const std::function<void()>& work) {
    venue.gpu ? run_directly(work) : wait_for(work);
  }

  /// Runs `action` with the GIL, for any thread of the work. A Python exception cancels the work,
  /// and is raised when that has ended.
  void in_python(const std::function<void()>& action);
  /// The same for a user's function, whose exception is only the failure of its stage.
  void in_users_code(const std::function<void()>& action);

  api::Context context;

 private:
  void take_progress(const api::ProgressEvent& event);
  void take_message(const std::string& text);
  void attend();
  void serve(const bool& finished);
  void conclude(const std::exception_ptr& failure);

  std::thread::id thread_ = std::this_thread::get_id();
  std::stop_source stop_;
  Stopwatch started_;
  double attended_ = 0;
  bool shows_progress_ = false;
  std::exception_ptr raised_;  ///< The first exception of Python's that cancelled the work.
  nb::object cause_;           ///< The last exception of a user's function.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> actions_;
  std::optional<api::ProgressEvent> progress_;
};

api::Session& session();

/// Binds `start`, which the package calls once with its folder and its callbacks, and
/// `end_other_calls`.
void bind_caller(nb::module_& module);

}  // namespace lockstep::python
