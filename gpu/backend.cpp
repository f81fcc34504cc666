#include "core/stopwatch.hpp"
#include "core/worker/module.hpp"
#include "gpu/device.hpp"
#include "gpu/filters/stages.hpp"
#include "gpu/tomography/stages.hpp"

namespace lockstep::gpu {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int ordinal) {
    for (const auto family : {tomography_stages, filter_stages}) {
      for (Implementation& stage : family()) stages_.push_back(std::move(stage));
    }
    info_ = {ordinal == 0 ? "cuda" : "cuda:" + std::to_string(ordinal), Precision::float32,
             names_of(stages_), open_device(ordinal)};
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }

  Handle put(const Array& array) override {
    auto resident = std::make_shared<DeviceArray>(array.spec());
    copy_to_device(resident->memory.get(), array.memory().bytes().data(), array.spec().bytes());
    synchronize();
    return resident;
  }

  Array get(const Handle& handle) override {
    Array array(handle->spec);
    copy_to_host(array.memory().bytes().data(),
                 dynamic_cast<const DeviceArray&>(*handle).memory.get(), handle->spec.bytes());
    return array;
  }

  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override {
    const Implementation* stage = find_named(stages_, call.kind);
    if (!stage) throw Unavailable("the CUDA backend has no stage " + call.kind);
    monitor.check();
    const Stopwatch stopwatch;
    Task task(call, inputs, monitor, plans_);
    stage->run(task);
    CallResult result = task.finish();
    result.seconds = stopwatch.seconds();
    return result;
  }

 private:
  std::vector<Implementation> stages_;
  BackendInfo info_;
  FftPlans plans_;
};

}  // namespace
}  // namespace lockstep::gpu

void lockstep_open_backend(int ordinal, std::unique_ptr<lockstep::Backend>& backend) {
  backend = std::make_unique<lockstep::gpu::CudaBackend>(ordinal);
}
