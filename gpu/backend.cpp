#include "core/backend/module.hpp"
#include "core/backend/user/plugin.hpp"
#include "core/stage/solver.hpp"
#include "gpu/device.hpp"
#include "gpu/stages/ct/parallel_stages.hpp"
#include "gpu/stages/ct/stages.hpp"
#include "gpu/stages/deconvolution/stages.hpp"
#include "gpu/stages/filters/stages.hpp"
#include "gpu/stages/images/stages.hpp"
#include "gpu/stages/linalg/stages.hpp"
#include "gpu/stages/mri/stages.hpp"
#include "gpu/stages/primitives/stages.hpp"
#include "gpu/staging_buffer.hpp"
#include "gpu/user/run.hpp"

namespace lockstep::gpu {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Gpu& gpu, const Device& device)
      : ordinal_(gpu.ordinal),
        info_{name_of(gpu), Precision::float32, {"kernel", "plugin"}, device.environment},
        libraries_({device.architecture, gpu.jit, device.environment.at("driver")}) {
    for (const auto family : {tomography_stages, scan_preparation_stages, projection_stages,
                              iterative_tomography_stages, geometry_stages, intensity_stages,
                              filter_stages, measure_stages, deconvolution_stages, low_rank_stages,
                              system_stages, mri_stages, primitive_stages}) {
      for (Implementation& stage : family())
        info_.stages.push_back(stages_.emplace_back(std::move(stage)).name);
    }
    info_.stages = with_solvers(info_.stages);
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }

  Handle put(const Array& array) override {
    auto resident = std::make_shared<DeviceArray>(array.spec(), allocate(array.spec().bytes()));
    copy_to_device(resident->memory.get(), array.memory().bytes().data(), array.spec().bytes());
    synchronize();
    return resident;
  }

  Array get(const Handle& handle) override {
    Array array(handle->spec);
    array.memory().prepare_for_writing();
    copy_to_host(array.memory().bytes().data(), memory_of(handle).get(), handle->spec.bytes());
    return array;
  }

  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override {
    monitor.check();
    if (const auto& program = call.program) {
      const bool on_host =
          program->code.form == Code::Form::plugin && !user::runs_on_device(*program);
      if (program->code.form != Code::Form::plugin) {
        const BoundedWork compiling(*this);
        libraries_.load(*program);
      }
      return on_host ? run_on_host(call, inputs, monitor)
                     : run_program(call, *program, inputs, libraries_, monitor);
    }
    if (call.stage && call.stage->solver) return run_solver(*this, call, inputs, monitor);
    const Implementation* stage = find_named(stages_, call.kind);
    if (!stage) throw Unavailable("the CUDA backend has no stage " + call.kind);
    if (auto result = run_by_frame(*this, call, inputs, monitor)) return *result;
    Task task(call, inputs, monitor, tools_);
    run_around_missing(task, stage->run);
    return task.finish();
  }

  std::vector<Signature> inspect(const Code& code) override {
    return libraries_.load({.code = code}).all_kernels();
  }

  std::unique_ptr<StagingBuffer> open_staging_buffer() override {
    return make_staging_buffer(ordinal_);
  }

 private:
  CallResult run_on_host(const Call& call, const Handles& inputs, const Monitor& monitor) {
    Arrays arrays;
    for (const auto& [name, handle] : inputs) arrays.emplace(name, get(handle));
    const HostResult done = user::run_host_plugin(call, arrays, monitor);
    CallResult result{done, {}};
    for (const Array& output : done.outputs) result.outputs.push_back(put(output));
    return result;
  }

  int ordinal_;
  std::vector<Implementation> stages_;
  BackendInfo info_;
  Toolbox tools_{*this};
  Libraries libraries_;
};

}  // namespace
}  // namespace lockstep::gpu

void lockstep_open_backend(const lockstep::Gpu& gpu, const lockstep::Environment& known,
                           std::unique_ptr<lockstep::Backend>& backend) {
  backend = std::make_unique<lockstep::gpu::CudaBackend>(
      gpu, lockstep::gpu::open_device(gpu.ordinal, known));
}
