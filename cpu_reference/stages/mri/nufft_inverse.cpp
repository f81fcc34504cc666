#include "core/stages/mri/nufft_inverse.hpp"

#include "cpu_reference/solvers/cgls.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

void start_nufft_inverse(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    start_cgls(task, gridded_sampling(task, shared(load<T>(task, "toeplitz"))),
               load<std::complex<T>>(task, "input"), CglsResidual::first_gradient);
  });
}

void step_nufft_inverse(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    step_cgls(task, gridded_sampling(task, shared(load<T>(task, "toeplitz"))), 0, true);
  });
}

void finish_nufft_inverse(HostTask& task) {
  const mri::ReadoutField field(task.input().spec());
  with_precision(task, [&]<class T>(T) {
    auto images = load<std::complex<T>>(task, "solution");
    each_voxel(field.shape, task.monitor, [&](Index i, const VoxelIndex& at) {
      if (!field.holds(at.z, at.y, at.x)) images[i] = {};
    });
    store(task, "output", images);
  });
}

}  // namespace

SolverPhases nufft_inverse() {
  return {start_nufft_inverse, step_nufft_inverse, finish_nufft_inverse};
}

}  // namespace lockstep::cpu
