#include "core/worker/client.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/stopwatch.hpp"
#include "core/worker/process.hpp"
#include "core/worker/protocol.hpp"

namespace lockstep {
namespace {

using namespace protocol;

constexpr std::string_view command_prefix = "worker:";
constexpr double exit_grace = 3;      // For a worker to close its GPU, or a sanitizer to report.
constexpr double cancel_grace = 0.5;  // For a stage to honour a cancel before its worker is killed.
constexpr double least_start_time = 20;

class Connection {
 public:
  Connection(const Names& command, bool share, WorkerOptions options)
      : share_(share), options_(std::move(options)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw Unavailable("cannot connect to a worker: " + system_message());
    }
    Descriptor near(ends[0]);
    const Descriptor far(ends[1]);
    Descriptor near_again(fcntl(near.get(), F_DUPFD_CLOEXEC, 3));
    channel_ = std::make_unique<Channel>(std::move(near), std::move(near_again));
    process_ = std::make_unique<Process>(command, far);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(options_.stop.stop_requested() ? 0 : exit_grace); }

  /// Sends a request and waits for its reply, passing progress and cancellation along.
  template <class Reply>
  Reply ask(const Message& request, const Monitor& monitor = {}) {
    Message reply;
    on_print_ = monitor.on_print;
    const std::unique_ptr<Connection, void (*)(Connection*)> at_end(this, [](Connection* self) {
      self->pass_on_printed();
      self->on_print_ = nullptr;
    });
    transfer([&] { reply = exchange(request, monitor); });
    if (const auto* failure = std::get_if<Failure>(&reply)) rethrow(*failure);
    if (auto* expected = std::get_if<Reply>(&reply)) return std::move(*expected);
    throw StageFailure("the worker sent an unexpected reply");
  }

  [[nodiscard]] bool is_open() const { return channel_ != nullptr; }

  void release(Id id) noexcept {
    try {
      if (channel_)
        transfer([&] { channel_->send(encode(Release{id}), false, watch(options_.timeout)); });
    } catch (const std::exception&) {
      return;  // The array went with the worker, and the next request says that it has gone.
    }
  }

 private:
  void pass_on_printed() {
    const std::string text = process_->take_printed();
    if (text.empty()) return;
    if (on_print_) return on_print_(text);
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

  [[nodiscard]] Channel::Watch watch(double timeout) {
    return [this, timeout](double silent) {
      pass_on_printed();
      if (options_.stop.stop_requested()) throw Cancelled();
      if (silent > timeout) {
        throw Hang(fmt::format(
            "the worker hung: no progress for {:g} s, so it was stopped (--timeout changes that)",
            timeout));
      }
    };
  }

  Message exchange(const Message& request, const Monitor& monitor) {
    const bool starting = std::holds_alternative<Hello>(request);
    const auto limit = watch(std::max(options_.timeout, starting ? least_start_time : 0));
    try {
      channel_->send(encode(request), share_, limit);
    } catch (const ChannelClosed&) {
      return decode(channel_->receive(limit));  // The worker may have said why it left.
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
      // Not report(): its Cancelled would cost the worker, which is asked to stop instead.
      if (monitor.on_progress && !monitor.stop.stop_requested())
        monitor.on_progress(progress->fraction);
    }
  }

  /// A transfer that breaks off leaves the stream in mid-frame, so the worker goes with it.
  void transfer(const std::function<void()>& move_bytes) {
    if (!channel_) throw StageFailure("the worker has gone");
    try {
      move_bytes();
    } catch (const ChannelClosed&) {
      const Process::Ending ending = close(exit_grace);
      if (ending.out_of_memory) {
        throw OutOfMemory(
            "out of host memory: the system killed the worker; --select takes fewer rows");
      }
      throw StageFailure("the worker " + ending.how);
    } catch (...) {
      close(0);
      throw;
    }
  }

  Process::Ending close(double grace) {
    channel_.reset();
    Process::Ending ending = process_->end(grace);
    pass_on_printed();
    return ending;
  }

  bool share_;
  WorkerOptions options_;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<Process> process_;
  std::function<void(const std::string&)> on_print_;
};

struct RemoteArray : Resident {
  RemoteArray(ArraySpec array_spec, Id array_id, Connection& owner)
      : Resident(std::move(array_spec)), id(array_id), connection(owner) {}
  RemoteArray(const RemoteArray&) = delete;
  RemoteArray& operator=(const RemoteArray&) = delete;
  ~RemoteArray() override { connection.release(id); }

  Id id;
  Connection& connection;
};

class RemoteBackend final : public Backend {
 public:
  RemoteBackend(const std::string& name, const Names& command, bool share,
                const WorkerOptions& options)
      : connection_(command, share, options),
        info_(connection_.ask<Ready>(Hello{.shared_memory = share}).info) {
    info_.environment["backend"] = info_.name;
    info_.name = name;
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }
  [[nodiscard]] bool is_alive() const override { return connection_.is_open(); }

  Handle put(const Array& array) override {
    connection_.ask<Done>(Put{++last_id_, array});
    return std::make_shared<RemoteArray>(array.spec(), last_id_, connection_);
  }

  Array get(const Handle& handle) override {
    const Array sent = connection_.ask<Data>(Get{id_of(handle)}).array;
    if (sent.spec().dtype != handle->spec.dtype || sent.spec().shape() != handle->spec.shape()) {
      throw StageFailure(fmt::format("the worker returned {} in place of {}", describe(sent.spec()),
                                     describe(handle->spec)));
    }
    return {handle->spec, sent.memory()};
  }

  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override {
    Run request{.call = call};
    for (const auto& [name, handle] : inputs) request.inputs.emplace(name, id_of(handle));
    CallResult result;
    for (const ArraySpec& spec : call.outputs) {
      request.outputs.push_back(++last_id_);
      result.outputs.push_back(std::make_shared<RemoteArray>(spec, last_id_, connection_));
    }
    static_cast<Remarks&>(result) = connection_.ask<Done>(request, monitor);
    return result;
  }

  std::vector<Signature> inspect(const Code& code) override {
    return connection_.ask<Kernels>(Inspect{code}).kernels;
  }

 private:
  static Id id_of(const Handle& handle) { return dynamic_cast<const RemoteArray&>(*handle).id; }

  Connection connection_;
  BackendInfo info_;
  Id last_id_ = 0;
};

}  // namespace

void check_backend_name(const std::string& backend) {
  if (backend == "cpu" || backend == "cpu64" || gpu_named(backend)) return;
  if (backend.starts_with(command_prefix) && backend != command_prefix) return;
  // By spelling the nearest is cpu, with which a comparison would pass and check no GPU.
  if (lower_case(backend).starts_with("gpu"))
    throw InputError("unknown backend '" + backend + "'; did you mean 'cuda'?");
  throw InputError(unknown_name("backend", backend,
                                {"cuda", "cuda:0", "cuda-jit", "cpu", "cpu64", "worker:COMMAND"}));
}

std::unique_ptr<Backend> start_worker(const std::string& backend, const WorkerOptions& options) {
  check_backend_name(backend);
  const bool built_in = !backend.starts_with(command_prefix);
  Names command = built_in ? Names{program_folder() / "lockstep-worker", "--backend", backend}
                           : Names{"/bin/sh", "-c", backend.substr(command_prefix.size())};
  if (built_in) command.insert(command.begin(), options.launcher.begin(), options.launcher.end());
  try {
    return std::make_unique<RemoteBackend>(backend, command, built_in, options);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    throw Unavailable(fmt::format("{} is unavailable: {}", backend, message_of(error)));
  }
}

DefaultBackend start_default_worker(const WorkerOptions& options, const std::string& gpu) {
  try {
    return {start_worker(gpu, options), ""};
  } catch (const Unavailable& error) {
    return {start_worker("cpu", options), error.what()};
  }
}

}  // namespace lockstep
