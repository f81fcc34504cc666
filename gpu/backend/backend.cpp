#include <fmt/format.h>

#include "core/backend/module.hpp"
#include "core/backend/user/plugin.hpp"
#include "core/stage/solver.hpp"
#include "gpu/backend/device.hpp"
#include "gpu/backend/user/run.hpp"
#include "gpu/stage/poison.hpp"
#include "gpu/stage/staging_buffer.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/missing.hpp"
#include "gpu/stages/images/by_frame.hpp"

namespace lockstep::gpu {
namespace {

struct Visit {
  DeviceScope device;
  StreamScope stream;

  Visit(int ordinal, cudaStream_t chosen) : device(ordinal), stream(chosen) {}
};

class CudaBackend final : public GuestBackend {
 public:
  CudaBackend(const Gpu& gpu, const Device& device, const Installation& installation)
      : ordinal_(gpu.ordinal),
        stream_(stream_of(gpu.stream.value_or(per_thread_stream))),
        info_{name_of(gpu), Precision::float32, {"kernel", "plugin"}, device.environment},
        resources_{*this, installation, !gpu.stream},
        libraries_({device.architecture, gpu.jit, device.environment.at("driver")}) {
    for (const StageFunction& stage : stage_functions()) info_.stages.push_back(stage.name);
    info_.stages = with_solvers(info_.stages);
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }

  Handle put(const Array& array) override {
    auto copy = std::make_shared<DeviceArray>(array.spec(), allocate(array.spec().bytes()));
    copy_to_device(copy->memory.get(), array.memory().bytes().data(), array.spec().bytes());
    // A copy from pinned memory is still under way, and its owner may soon change that.
    cudaPointerAttributes host{};
    if (resources_.waits ||
        cudaPointerGetAttributes(&host, array.memory().bytes().data()) != cudaSuccess ||
        host.type != cudaMemoryTypeUnregistered)
      synchronize();
    return copy;
  }

  Array get(const Handle& handle) override {
    Array array(handle->spec);
    array.memory().prepare_for_writing();
    copy_to_host(array.memory().bytes().data(), memory_of(handle).get(), handle->spec.bytes());
    return array;
  }

  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override {
    monitor.check();
    CallResult result = compute(call, inputs, monitor);
    if (!call.digest) return result;
    for (const Handle& output : result.outputs) {
      const DeviceBuffer<Tally> sum(std::vector<Tally>{0});
      add_digest(memory_of(output).get(), output->spec.bytes(), sum.data());
      result.digest += fmt::format("{:016x}", sum.front());
    }
    return result;
  }

  std::vector<Signature> inspect(const Code& code) override {
    return libraries_.load({.code = code}).all_kernels();
  }

  std::unique_ptr<StagingBuffer> open_staging_buffer() override {
    return make_staging_buffer(ordinal_);
  }

  std::shared_ptr<void> enter() override { return std::make_shared<Visit>(ordinal_, stream_); }

  Handle borrow(const ArraySpec& spec, const void* elements) override {
    refuse_capture();
    if (is_aligned(elements))
      return std::make_shared<DeviceArray>(
          spec, DeviceMemory(DeviceMemory(), const_cast<void*>(elements)));
    const auto copy = std::make_shared<DeviceArray>(spec, allocate(spec.bytes()));
    copy_on_device(copy->memory.get(), elements, spec.bytes());
    return copy;
  }

  std::shared_ptr<void> lend(Index bytes) override { return for_any_thread(allocate(bytes)); }

  void deliver(const Handle& array, void* destination) override {
    if (const void* made = memory_of(array).get(); made != destination)
      copy_on_device(destination, made, array->spec.bytes());
  }

  QueuedResult queue(const Call& call, const Handles& inputs, const Provisions& provisions,
                     const Monitor& monitor) override {
    return compute(call, inputs, monitor, &provisions);
  }

  std::shared_ptr<const Completion> mark() override { return mark_stream(); }

  void release_memory() override {
    // The pool lets go only of what is known to be free, and the stream may be gone by now.
    check(cudaDeviceSynchronize(), "running kernels");
    resources_.plans = {};
    resources_.dense.reset();
    if (cudaMemPool_t pool = memory_pool()) check(cudaMemPoolTrimTo(pool, 0), "releasing memory");
  }

 private:
  /// A graph would replay copies from host memory that is long gone.
  static void refuse_capture() {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream(), &status), "asking about the stream");
    if (status != cudaStreamCaptureStatusNone)
      throw Unavailable("a stage cannot be captured in a CUDA graph; run it outside the capture");
  }

  QueuedResult compute(const Call& call, const Handles& inputs, const Monitor& monitor,
                       const Provisions* provisions = nullptr) {
    if (const auto& program = call.program) {
      const bool on_host =
          program->code.form == Code::Form::plugin && !user::runs_on_device(*program);
      if (program->code.form != Code::Form::plugin) {
        const BoundedWork compiling(*this);
        libraries_.load(*program, monitor);
      }
      return {on_host ? run_on_host(call, inputs, monitor)
                      : run_program(call, *program, inputs, libraries_, monitor),
              {}};
    }
    if (is_made_of_phases(call))
      return {
          run_solver(*this, call, inputs, monitor, std::bind_front(&CudaBackend::queue_step, this)),
          {}};
    const StageFunction* stage = find_named(stage_functions(), call.kind);
    if (!stage) throw Unavailable("the CUDA backend has no stage " + call.kind);
    if (auto result = run_by_frame(*this, call, inputs, monitor)) return {*result, {}};
    Task task(call, inputs, monitor, resources_, provisions);
    run_around_missing(task, stage->run);
    return task.finish();
  }

  QueuedStep queue_step(const Call& call, const Handles& inputs, const Monitor& monitor) {
    const std::shared_ptr<void> restore(
        nullptr, [this, waits = std::exchange(resources_.waits, false)](void*) {
          resources_.waits = waits;
        });
    const CallResult result = compute(call, inputs, monitor);
    const ArraySpec& spec = call.outputs.back();
    const std::shared_ptr<void> block = resources_.pinned->take();
    check(cudaMemcpyAsync(block.get(), memory_of(result.outputs.back()).get(), spec.bytes(),
                          cudaMemcpyDeviceToHost, stream()),
          "reading a residual");
    return {result, [=, copied = mark_stream()] {
              copied->wait();
              return Array(spec, Memory::borrowed(block.get(), spec.bytes())).at(0);
            }};
  }

  CallResult run_on_host(const Call& call, const Handles& inputs, const Monitor& monitor) {
    Arrays arrays;
    for (const auto& [name, handle] : inputs) arrays.emplace(name, get(handle));
    const HostResult done = user::run_host_plugin(call, arrays, monitor);
    CallResult result{done, {}};
    for (const Array& output : done.outputs) result.outputs.push_back(put(output));
    return result;
  }

  int ordinal_;
  cudaStream_t stream_;
  BackendInfo info_;
  BackendResources resources_;
  Libraries libraries_;
};

}  // namespace
}  // namespace lockstep::gpu

void lockstep_open_backend(const lockstep::Gpu& gpu, const lockstep::Environment& known,
                           const lockstep::Installation& installation,
                           std::unique_ptr<lockstep::GuestBackend>& backend) {
  std::optional<lockstep::gpu::DeviceScope> as_guest;
  if (gpu.stream) as_guest.emplace(gpu.ordinal);
  backend = std::make_unique<lockstep::gpu::CudaBackend>(
      gpu, lockstep::gpu::open_device(gpu.ordinal, known), installation);
}
