#include "gpu/stages/mri/nufft_inverse.hpp"

#include "core/stages/mri/definitions.hpp"
#include "gpu/operators/nufft.hpp"
#include "gpu/solvers/cgls.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {
namespace {

LinearOperator<float> regridding(Task& task) {
  const Volumes shape = mri::layout_of(task.spec()).samples();
  return Cgls<float>::from_normal_operator(operators::toeplitz(
      task.input<float>("toeplitz"), shape,
      mri::toeplitz_frames(task.spec(), task.spec("toeplitz"), shape.dimensions)));
}

}  // namespace

void nufft_inverse_start(Task& task) {
  Cgls<float>::start(task, regridding(task), task.parts<float>("input", true), false);
}

void nufft_inverse_step(Task& task) { Cgls<float>::step(task, regridding(task), 0, true); }

void nufft_inverse_finish(Task& task) {
  keep_readout_field(mri::ReadoutField(task.spec()),
                     as_complex(task.parts<float>("solution", true)),
                     as_complex(task.result<float>("output")));
}

}  // namespace lockstep::gpu
