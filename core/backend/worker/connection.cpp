#include "core/backend/worker/connection.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include <fmt/format.h>
#include <sys/socket.h>

#include "core/base/stopwatch.hpp"

namespace lockstep {
namespace {

using namespace protocol;

// Seconds for a worker to close its GPU, or for a sanitizer to report.
constexpr double exit_grace = 3;
// Seconds for a stage to honour a cancel before its worker is killed.
constexpr double cancel_grace = 0.5;
constexpr double least_start_time = 20;

}  // namespace

std::pair<Channel, Descriptor> make_channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Unavailable("cannot connect to a worker: " + system_message());
  return {Channel(Descriptor(ends[0])), Descriptor(ends[1])};
}

Connection::Connection(const Names& command, bool share, WorkerOptions options)
    : share_(share), options_(std::move(options)) {
  auto [near, far] = make_channel();
  channel_ = std::make_unique<Channel>(std::move(near));
  process_ = std::make_unique<Process>(command, far);
}

Connection::~Connection() { close(options_.stop.stop_requested() ? 0 : exit_grace); }

Message Connection::ask(const Message& request, const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  Message reply;
  on_print_ = monitor.on_print;
  const std::unique_ptr<Connection, void (*)(Connection*)> at_end(this, [](Connection* self) {
    self->pass_on_printed();
    self->on_print_ = nullptr;
  });
  transfer([&] { reply = exchange(request, monitor); });
  return reply;
}

Message Connection::ask_over(const Channel& side, const Message& request) {
  const auto limit = [this](double silent) { check_timeout(silent, options_.timeout); };
  try {
    side.send(encode(request), share_, limit);
    return decode(side.receive(limit));
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    transfer([] { throw; });
    throw;
  }
}

bool Connection::is_open() const {
  const std::scoped_lock lock(mutex_);
  return channel_ != nullptr;
}

void Connection::release(Id id) noexcept try {
  const std::scoped_lock lock(mutex_);
  if (channel_)
    transfer([&] { channel_->send(encode(Release{id}), false, watch(options_.timeout)); });
} catch (const std::exception&) {
  return;  // The array was freed with the worker, and the next request reports the failure.
}

void Connection::pass_on_printed() {
  const std::string text = process_->take_printed();
  if (text.empty()) return;
  if (on_print_) return on_print_(text);
  std::fputs(printable(text).c_str(), stderr);
}

void Connection::check_timeout(double silent, double timeout) const {
  if (options_.stop.stop_requested()) throw Cancelled();
  if (silent <= timeout) return;
  throw Hang(fmt::format(
      "the worker hung: no progress for {:g} s, so it was stopped (--timeout changes that)",
      timeout));
}

Channel::Watch Connection::watch(double timeout) {
  return [this, timeout](double silent) {
    pass_on_printed();
    check_timeout(silent, timeout);
  };
}

Message Connection::exchange(const Message& request, const Monitor& monitor) {
  const bool starting = std::holds_alternative<Hello>(request);
  const auto limit = watch(std::max(options_.timeout, starting ? least_start_time : 0));
  try {
    channel_->send(encode(request), share_, limit);
  } catch (const ChannelClosed&) {
    return decode(channel_->receive(limit));  // The worker may have said why it ended.
  }
  std::optional<Stopwatch> since_cancel;
  while (true) {
    Message message = decode(channel_->receive([&](double silent) {
      limit(silent);
      if (since_cancel && since_cancel->seconds() > cancel_grace) throw Cancelled();
      if (since_cancel || !monitor.stop.stop_requested()) return;
      channel_->send(encode(Cancel{}), false, limit);
      since_cancel.emplace();
    }));
    const auto* progress = std::get_if<Progress>(&message);
    if (!progress) return message;
    if (monitor.on_status && !progress->status.empty()) monitor.on_status(progress->status);
    // Monitor::report would throw Cancelled and so kill the worker, which is asked to stop instead.
    if (monitor.on_progress && !monitor.stop.stop_requested())
      monitor.on_progress(progress->fraction);
  }
}

/// A transfer that breaks off leaves the stream in the middle of a frame, so the worker is ended.
void Connection::transfer(const std::function<void()>& move_bytes) {
  if (!channel_ && options_.stop.stop_requested()) throw Cancelled();
  try {
    if (channel_) return move_bytes();
  } catch (const ChannelClosed&) {
    const Process::Ending ending = close(exit_grace);
    end_ = ending.out_of_memory
               ? std::make_exception_ptr(OutOfMemory(
                     "out of host memory: the system killed the worker; --select takes fewer rows"))
               : std::make_exception_ptr(StageFailure("the worker " + ending.how));
  } catch (const Cancelled&) {
    close(0);
    end_ = std::make_exception_ptr(StageFailure("the worker has gone"));
    throw;
  } catch (...) {
    close(0);
    end_ = std::current_exception();
  }
  std::rethrow_exception(end_);
}

Process::Ending Connection::close(double grace) {
  channel_.reset();
  Process::Ending ending = process_->end(grace);
  pass_on_printed();
  return ending;
}

}  // namespace lockstep
