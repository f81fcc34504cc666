#include "gpu/base/each.cuh"
#include "gpu/stages/mri/nufft_inverse.hpp"

namespace lockstep::gpu {

void keep_readout_field(const mri::ReadoutField& field, const Complex<float>* in,
                        Complex<float>* out) {
  tabulate_voxels("blanking", out, field.shape, [=] __device__(Index i, const Voxel& at) {
    return field.holds(at.z, at.y, at.x) ? in[i] : Complex<float>{};
  });
}

}  // namespace lockstep::gpu
