#include "cpu_reference/backend.hpp"

#include <omp.h>

#include "core/stage/solver.hpp"
#include "cpu_reference/stages/ct/parallel_stages.hpp"
#include "cpu_reference/stages/ct/stages.hpp"
#include "cpu_reference/stages/deconvolution/stages.hpp"
#include "cpu_reference/stages/filters/stages.hpp"
#include "cpu_reference/stages/images/stages.hpp"
#include "cpu_reference/stages/linalg/stages.hpp"
#include "cpu_reference/stages/mri/stages.hpp"
#include "cpu_reference/stages/primitives/stages.hpp"

namespace lockstep::cpu {
namespace {

const std::vector<Implementation>& implementations() {
  static const std::vector<Implementation> all = [] {
    std::vector<Implementation> list;
    for (const auto family : {tomography_stages, scan_preparation_stages, projection_stages,
                              iterative_tomography_stages, geometry_stages, intensity_stages,
                              filter_stages, measure_stages, deconvolution_stages, low_rank_stages,
                              system_stages, mri_stages, primitive_stages}) {
      for (Implementation& stage : family()) list.push_back(std::move(stage));
    }
    return list;
  }();
  return all;
}

class CpuBackend final : public HostBackend {
 public:
  using HostBackend::HostBackend;

 private:
  void compute(HostTask& task) override {
    const Implementation* stage = find_named(implementations(), task.call.kind);
    if (!stage) throw Unavailable("the CPU backend has no stage " + task.call.kind);
    run_by_frame(task, [&](HostTask& frame) { run_around_missing(frame, stage->run); });
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend(Precision precision) {
  Environment environment = host_environment();
  environment["device"] = kernel_figure("/proc/cpuinfo", "model name").value_or("CPU");
  environment["threads"] = std::to_string(omp_get_max_threads());
  return std::make_unique<CpuBackend>(
      BackendInfo{precision == Precision::float32 ? "cpu" : "cpu64", precision,
                  with_solvers(names_of(implementations())), environment});
}

}  // namespace lockstep::cpu
