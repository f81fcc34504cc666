#include "core/backend/worker/server.hpp"

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/backend/worker/heartbeat.hpp"
#include "core/backend/worker/protocol.hpp"
#include "core/stage/declaration.hpp"

namespace lockstep {
namespace {

using namespace protocol;

struct Request {
  Message message;
  std::stop_token stop;
};

/// Reads requests on its own thread, so that a cancel or a lost connection is seen during a stage.
class Inbox {
 public:
  Inbox(const Channel& channel, const std::function<void()>& abandon)
      : reader_([this, &channel, &abandon](const std::stop_token& served) {
          read(channel, served, abandon);
        }) {}

  /// Waits for the next request. Returns nothing once the channel has closed.
  std::optional<Request> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return std::nullopt;
    Request request = std::move(waiting_.front());
    waiting_.pop_front();
    return request;
  }

 private:
  void read(const Channel& channel, const std::stop_token& served,
            const std::function<void()>& abandon) {
    std::stop_source latest_run;
    const auto watch = [&](double /*silent*/) { Monitor{served}.check(); };
    try {
      while (true) {
        Message message = decode(channel.receive(watch));
        if (std::holds_alternative<Run>(message)) latest_run = {};
        if (std::holds_alternative<Cancel>(message)) {
          latest_run.request_stop();
        } else {
          push({std::move(message), latest_run.get_token()});
        }
      }
    } catch (const ChannelClosed&) {
      latest_run.request_stop();
    } catch (const std::exception& error) {
      push({failure_from(error), {}});
    }
    std::unique_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, served, std::chrono::seconds(1), [] { return false; });
    if (!served.stop_requested()) abandon();
  }

  void push(Request request) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(request));
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Request> waiting_;
  bool closed_ = false;
  std::jthread reader_;
};

/// The worker's arrays, by the ids that the client gave them. Any thread may use the table.
class HandleTable {
 public:
  Handle at(Id id) {
    const std::scoped_lock lock(mutex_);
    return arrays_.at(id);
  }

  void keep(Id id, Handle handle) {
    const std::scoped_lock lock(mutex_);
    arrays_[id] = std::move(handle);
  }

  void drop(Id id) {
    const std::scoped_lock lock(mutex_);
    arrays_.erase(id);
  }

 private:
  std::mutex mutex_;
  std::map<Id, Handle> arrays_;
};

void serve_staging_buffer(const std::stop_token& stop, const Channel& side,
                          std::unique_ptr<StagingBuffer> staging, HandleTable& arrays) {
  const auto answer = [&](const Message& request) -> Message {
    try {
      if (const auto* make = std::get_if<Make>(&request)) {
        arrays.keep(make->id, staging->make(make->spec));
      } else {
        const Copy& copy = std::get<Copy>(request);
        staging->copy(arrays.at(copy.id), copy.transfer);
      }
      return Done{};
    } catch (const std::exception& error) {
      return failure_from(error);
    }
  };
  const auto watch = [&](double /*silent*/) { Monitor{stop}.check(); };
  try {
    while (true) side.send(encode(answer(decode(side.receive(watch)))), false, watch);
  } catch (const std::exception&) {
    return;  // The client has closed the channel, or will find it closed.
  }
}

class Server {
 public:
  Server(const Channel& channel, const std::function<std::unique_ptr<Backend>()>& open_backend,
         StageLookup stage_named)
      : channel_(channel), open_backend_(open_backend), stage_named_(stage_named) {}

  void answer(const Request& request) {
    try {
      stop_ = request.stop;
      std::visit([this](const auto& message) { this->on(message); }, request.message);
    } catch (const ChannelClosed&) {
      throw;
    } catch (const std::exception& error) {
      send(failure_from(error));
    }
  }

 private:
  void on(const Hello& hello) {
    if (hello.protocol != protocol::version) {
      throw Unavailable(fmt::format("the worker (Lockstep {}) speaks protocol {}, not {}",
                                    lockstep::version(), protocol::version, hello.protocol));
    }
    share_ = hello.shared_memory;
    if (!backend_) backend_ = open_backend_();
    send(Ready{.info = backend_->info()});
  }

  void on(const Put& put) {
    arrays_.keep(put.id, backend().put(put.array));
    send(Done{});
  }

  void on(const Get& get) { send(Data{backend().get(arrays_.at(get.id))}); }

  void on(const Release& release) { arrays_.drop(release.id); }

  void on(Run run) {
    run.call.stage = run.call.program ? nullptr : stage_named_(run.call.kind);
    if (run.call.stage) run.call.parameters = run.call.stage->as_recorded(run.call.parameters);
    Handles inputs;
    for (const auto& [name, id] : run.inputs) inputs.emplace(name, arrays_.at(id));
    const CallResult result = [&] {
      Heartbeat heartbeat(backend(), [this](const Progress& progress) { send(progress); });
      return backend().run(run.call, inputs, heartbeat.monitor(stop_));
    }();
    for (std::size_t i = 0; i < run.outputs.size(); ++i)
      arrays_.keep(run.outputs[i], result.outputs.at(i));
    std::fflush(stdout);
    send(Done{result});
  }

  void on(const Inspect& inspect) { send(Kernels{backend().inspect(inspect.code)}); }

  void on(const OpenStaging& open) {
    std::unique_ptr<StagingBuffer> staging =
        open.socket ? backend().open_staging_buffer() : nullptr;
    if (!staging) return send(Done{});
    const Memory buffer = staging->buffer();
    staging_threads_.emplace_back(serve_staging_buffer, Channel(*open.socket), std::move(staging),
                                  std::ref(arrays_));
    send(Data{{{DType::uint8, unnamed_axes({std::ssize(buffer.bytes())})}, buffer}});
  }

  /// Reports a request that the inbox could not decode.
  void on(const Failure& failure) { send(failure); }

  static void on(const auto& /*reply*/) { throw StageFailure("that message is not a request"); }

  Backend& backend() {
    if (!backend_) throw StageFailure("a request came before hello");
    return *backend_;
  }

  void send(const Message& message) const { channel_.send(encode(message), share_); }

  const Channel& channel_;
  const std::function<std::unique_ptr<Backend>()>& open_backend_;
  StageLookup stage_named_;
  std::unique_ptr<Backend> backend_;
  HandleTable arrays_;
  std::stop_token stop_;
  bool share_ = false;
  std::vector<std::jthread> staging_threads_;
};

}  // namespace

Channel take_standard_streams() {
  Descriptor in(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  Descriptor out(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!in || !out || !nothing)
    throw Unavailable("cannot take the standard streams: " + system_message());
  dup2(nothing.get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // Line buffering keeps output up to a crash.
  return {std::move(in), std::move(out)};
}

void serve(const Channel& channel, const std::function<std::unique_ptr<Backend>()>& open_backend,
           StageLookup stage_named, const std::function<void()>& abandon) {
  Server server(channel, open_backend, stage_named);
  Inbox inbox(channel, abandon);
  try {
    while (const auto request = inbox.next()) server.answer(*request);
  } catch (const ChannelClosed&) {
    return;  // Nobody is waiting for the answer.
  }
}

}  // namespace lockstep
