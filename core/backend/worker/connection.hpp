#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "core/backend/worker/client.hpp"
#include "core/backend/worker/protocol.hpp"
#include "core/base/process.hpp"

namespace lockstep {

/// Makes a socket pair: a channel for this process, and the other end for the worker.
std::pair<Channel, Descriptor> make_channel();

/// Extracts a reply of the expected type. Throws if the worker reported a failure or sent another
/// type.
template <class Reply>
Reply reply_in(protocol::Message message) {
  if (const auto* failure = std::get_if<protocol::Failure>(&message)) rethrow(*failure);
  if (auto* expected = std::get_if<Reply>(&message)) return std::move(*expected);
  throw StageFailure("the worker sent an unexpected reply");
}

/// A worker process and the channel to it. Requests from several threads are serialised.
class Connection {
 public:
  Connection(const Names& command, bool share, WorkerOptions options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Sends a request and waits for its reply, passing progress and cancellation along.
  protocol::Message ask(const protocol::Message& request, const Monitor& monitor = {});

  /// Like `ask`, but over a second channel to the worker, so it does not wait for other requests.
  protocol::Message ask_over(const Channel& side, const protocol::Message& request);

  [[nodiscard]] bool is_open() const;
  [[nodiscard]] bool shares_memory() const { return share_; }
  void release(protocol::Id id) noexcept;

 private:
  void pass_on_printed();
  void check_timeout(double silent, double timeout) const;
  [[nodiscard]] Channel::Watch watch(double timeout);
  protocol::Message exchange(const protocol::Message& request, const Monitor& monitor);
  void transfer(const std::function<void()>& move_bytes);
  Process::Ending close(double grace);

  bool share_;
  WorkerOptions options_;
  mutable std::recursive_mutex mutex_;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<Process> process_;
  std::exception_ptr end_;  ///< Why the worker ended. Every later request throws this.
  std::function<void(const std::string&)> on_print_;
};

}  // namespace lockstep
