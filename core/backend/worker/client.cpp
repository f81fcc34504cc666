#include "core/backend/worker/client.hpp"

#include <atomic>

#include <fmt/format.h>

#include "core/backend/worker/connection.hpp"

namespace lockstep {
namespace {

using namespace protocol;

constexpr std::string_view command_prefix = "worker:";

struct RemoteArray : BackendArray {
  RemoteArray(ArraySpec array_spec, Id array_id, Connection& owner)
      : BackendArray(std::move(array_spec)), id(array_id), connection(owner) {}
  RemoteArray(const RemoteArray&) = delete;
  RemoteArray& operator=(const RemoteArray&) = delete;
  ~RemoteArray() override { connection.release(id); }

  Id id;
  Connection& connection;
};

Id id_of(const Handle& handle) { return dynamic_cast<const RemoteArray&>(*handle).id; }

class RemoteStagingBuffer final : public StagingBuffer {
 public:
  RemoteStagingBuffer(Memory buffer, Channel side, Connection& connection, std::atomic<Id>& last_id)
      : StagingBuffer(std::move(buffer)),
        side_(std::move(side)),
        connection_(connection),
        last_id_(last_id) {}

  Handle make(const ArraySpec& spec) override {
    const Id id = ++last_id_;
    reply_in<Done>(connection_.ask_over(side_, Make{id, spec}));
    return std::make_shared<RemoteArray>(spec, id, connection_);
  }

  void copy(const Handle& handle, const Transfer& transfer) override {
    reply_in<Done>(connection_.ask_over(side_, Copy{id_of(handle), transfer}));
  }

 private:
  Channel side_;
  Connection& connection_;
  std::atomic<Id>& last_id_;
};

class RemoteBackend final : public Backend {
 public:
  RemoteBackend(const std::string& name, const Names& command, bool share,
                const WorkerOptions& options)
      : connection_(command, share, options),
        info_(reply_in<Ready>(connection_.ask(Hello{.shared_memory = share})).info) {
    info_.environment["backend"] = info_.name;
    info_.name = name;
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }
  [[nodiscard]] bool is_alive() const override { return connection_.is_open(); }

  Handle put(const Array& array) override {
    const Id id = ++last_id_;
    reply_in<Done>(connection_.ask(Put{id, array}));
    return std::make_shared<RemoteArray>(array.spec(), id, connection_);
  }

  Array get(const Handle& handle) override {
    const Array sent = reply_in<Data>(connection_.ask(Get{id_of(handle)})).array;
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
      const Id id = request.outputs.emplace_back(++last_id_);
      result.outputs.push_back(std::make_shared<RemoteArray>(spec, id, connection_));
    }
    static_cast<CallStats&>(result) = reply_in<Done>(connection_.ask(request, monitor));
    return result;
  }

  std::vector<Signature> inspect(const Code& code) override {
    return reply_in<Kernels>(connection_.ask(Inspect{code})).kernels;
  }

  std::unique_ptr<StagingBuffer> open_staging_buffer() override {
    if (!connection_.shares_memory()) return nullptr;
    auto [near, far] = make_channel();
    Message reply = connection_.ask(OpenStaging{std::make_shared<Descriptor>(std::move(far))});
    if (std::holds_alternative<Done>(reply)) return nullptr;
    const Memory buffer = reply_in<Data>(std::move(reply)).array.memory();
    buffer.allow_writing();
    return std::make_unique<RemoteStagingBuffer>(buffer, std::move(near), connection_, last_id_);
  }

 private:
  Connection connection_;
  BackendInfo info_;
  std::atomic<Id> last_id_ = 0;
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
  Names command = built_in ? Names{options.installation.worker(), "--backend", backend}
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
