#include "gpu/each.cuh"
#include "gpu/stages/mri/kernels.hpp"

namespace lockstep::gpu {

void combine_sets(const Sample* in, Index count, Index sets, Index voxels, Sample* out) {
  each("combining sets", count, [=] __device__(Index i) {
    const Sample* first = in + i + i / voxels * (sets - 1) * voxels;
    double squares = 0;
    for (Index set = 0; set < sets; ++set) squares += power(first[set * voxels]);
    const double size = sqrt(power(*first));
    out[i] = {static_cast<float>(sqrt(squares) * (size > 0 ? first->re / size : 1)),
              static_cast<float>(sqrt(squares) * quotient<double>(first->im, size))};
  });
}

}  // namespace lockstep::gpu
