#include "gpu/base/each.cuh"
#include "gpu/operators/mask.hpp"

namespace lockstep::gpu {

void apply_support(const float* mask, Index period, const float* in, Index count, float* out) {
  tabulate("masking", out, count, [=] __device__(Index i) {
    return zero_unless_finite(mask[i < period ? i : i % period]) == 0 ? 0.0F
                                                                      : zero_unless_finite(in[i]);
  });
}

template <class T>
void keep_lines(const T* in, T* out, Volumes rows, const std::uint8_t* kept) {
  tabulate_voxels("undersampling", out, rows, [=] __device__(Index i, const Voxel& at) {
    return kept[at.volume * rows.height + at.y] != 0 ? in[i] : T{0};
  });
}

template void keep_lines(const float*, float*, Volumes, const std::uint8_t*);
template void keep_lines(const double*, double*, Volumes, const std::uint8_t*);

}  // namespace lockstep::gpu
