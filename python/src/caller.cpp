#include "python/src/caller.hpp"

#include <atomic>

#include <pthread.h>

#include "cpu_reference/backend.hpp"
#include "python/src/casters.hpp"
#include "python/src/helper_thread.hpp"

namespace lockstep::python {
namespace {

constexpr std::chrono::milliseconds attention_period(50);
constexpr double quiet_seconds = 0.5;  ///< A call that ends sooner shows no progress.

/// What the package gave `start`. It is never destroyed: CUDA and Python may end before it would.
struct Package {
  api::Session session;
  nb::object on_message;
  nb::object on_progress;
  nb::object errors;
  std::atomic<int> calls = 0;  ///< How many are under way.
  std::atomic<std::thread::id>
      exiting{};  ///< The thread that is ending the interpreter, if one is.
};

Package*& package() {
  static Package* started = nullptr;
  return started;
}

/// Python ends a daemon thread where it next takes the GIL, which would abort the process from
/// within C++. So once the interpreter is exiting, such a thread's calls raise SystemExit.
void leave_if_exiting() {
  const std::thread::id exiting = package()->exiting;
  if (exiting == std::thread::id() || exiting == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

void end_other_calls() {
  constexpr double patience = 5;  // In seconds. A user's function may never return.
  package()->exiting = std::this_thread::get_id();
  const nb::gil_scoped_release released;
  for (const Stopwatch waited; package()->calls > 0 && waited.seconds() < patience;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

const char* exception_name(const std::exception& error) {
  if (dynamic_cast<const OutOfMemory*>(&error) || dynamic_cast<const std::bad_alloc*>(&error))
    return "OutOfMemory";
  if (dynamic_cast<const InputError*>(&error)) return "InputError";
  if (dynamic_cast<const StageFailure*>(&error)) return "StageFailure";
  return exit_status_of(error) == ExitStatus::bad_input ? "InputError" : "Unavailable";
}

void set_error(const std::exception& error, nb::handle cause) {
  const nb::object type = package()->errors.attr(exception_name(error));
  const nb::object raised = type(to_python(message_of(error)), to_python(stage_of(error)));
  if (cause) raised.attr("__cause__") = cause;
  PyErr_SetObject(type.ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_error(error, {});
  }
}

}  // namespace

api::Session& session() { return package()->session; }

Caller::Caller()
    : context{.installation = session().installation(),
              .on_progress = [this](const api::ProgressEvent& event) { take_progress(event); },
              .on_print = [this](const std::string& text) { take_message(text); },
              .on_warning =
                  [this](const std::string& stage, const std::string& warning) {
                    take_message("warning: " + stage + ": " + warning + "\n");
                  }} {
  leave_if_exiting();
  context.stop = stop_.get_token();
  ++package()->calls;
}

Caller::~Caller() { --package()->calls; }

void Caller::take_progress(const api::ProgressEvent& event) {
  {
    const std::scoped_lock lock(mutex_);
    progress_ = event;
  }
  if (std::this_thread::get_id() == thread_) attend();
}

void Caller::take_message(const std::string& text) try {
  in_python([&] { package()->on_message(to_python(printable(text))); });
} catch (const Cancelled&) {
  return;  // The work sees the stop where it is ready for one.
}

void Caller::attend() try {
  const double now = started_.seconds();
  if (std::chrono::duration<double>(now - attended_) < attention_period) return;
  attended_ = now;
  std::unique_lock lock(mutex_);
  const std::optional<api::ProgressEvent> event =
      now < quiet_seconds ? std::nullopt : std::exchange(progress_, {});
  lock.unlock();
  in_python([&] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    leave_if_exiting();
    if (!event) return;
    shows_progress_ = true;
    package()->on_progress(nb::make_tuple(
        to_python(event->stage), to_python(printable(event->what)),
        (static_cast<double>(event->step) + event->fraction) / static_cast<double>(event->steps)));
  });
} catch (const Cancelled&) {
  return;
}

void Caller::in_python(const std::function<void()>& action) {
  if (std::this_thread::get_id() != thread_) {
    std::packaged_task<void()> task([&] { in_python(action); });
    std::future<void> done = task.get_future();
    {
      const std::scoped_lock lock(mutex_);
      actions_.push_back(std::move(task));
    }
    changed_.notify_one();
    return done.get();
  }
  if (raised_) throw Cancelled();
  const nb::gil_scoped_acquire gil;
  try {
    action();
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
    stop_.request_stop();
    throw Cancelled();
  }
}

void Caller::in_users_code(const std::function<void()>& action) {
  in_python([&] {
    try {
      action();
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      cause_ = nb::borrow(error.value());
      throw StageFailure(std::string("it raised ") + nb::repr(cause_).c_str());
    }
  });
}

void Caller::serve(const bool& finished) {
  std::unique_lock lock(mutex_);
  while (!finished) {
    changed_.wait_for(lock, attention_period, [&] { return finished || !actions_.empty(); });
    std::deque<std::packaged_task<void()>> actions = std::exchange(actions_, {});
    lock.unlock();
    for (std::packaged_task<void()>& action : actions) action();
    attend();
    lock.lock();
  }
}

void Caller::wait_for(const std::function<void()>& work) {
  std::exception_ptr failure;
  bool finished = false;
  const auto attempt = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  {
    const nb::gil_scoped_release released;
    start_on_helper(attempt, [&] {
      const std::scoped_lock lock(mutex_);
      finished = true;
      changed_.notify_one();
    });
    serve(finished);
  }
  conclude(failure);
}

void Caller::run_directly(const std::function<void()>& work) {
  std::exception_ptr failure;
  try {
    const nb::gil_scoped_release released;
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  conclude(failure);
}

void Caller::conclude(const std::exception_ptr& failure) {
  if (std::exchange(shows_progress_, false)) package()->on_progress(nb::none());
  if (raised_) std::rethrow_exception(raised_);
  if (!failure) return;
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    set_error(error, cause_);
    throw nb::python_error();
  }
}

void bind_caller(nb::module_& module) {
  using namespace nb::literals;
  nb::register_exception_translator(translate);
  module.def("end_other_calls", end_other_calls);
  module.def(
      "start",
      [](const std::filesystem::path& root, const nb::callable& on_message,
         const nb::callable& on_progress, const nb::object& errors) {
        package() =
            new Package{{api::adopt({root}), cpu::make_backend}, on_message, on_progress, errors};
        pthread_atfork(nullptr, nullptr, [] { package()->calls = 0; });
      },
      "root"_a, "on_message"_a, "on_progress"_a, "errors"_a,
      nb::sig(
          "def start(root: str, on_message: object, on_progress: object, errors: object) -> None"));
}

}  // namespace lockstep::python
