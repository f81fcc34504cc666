#include "gpu/base/each.cuh"
#include "gpu/stages/mri/combination.hpp"

namespace lockstep::gpu {

void combine_coils(const Complex64* in, Index frames, Index coils, Index voxels, float* out) {
  each("combining coils", frames * voxels, [=] __device__(Index i) {
    const Complex64* first = in + i + i / voxels * (coils - 1) * voxels;
    double sum = 0;
    for (Index coil = 0; coil < coils; ++coil) sum += power(first[coil * voxels]);
    out[i] = static_cast<float>(sqrt(sum));
  });
}

void combine_sets(const Complex64* in, Index count, Index sets, Index voxels, Complex64* out) {
  each("combining sets", count, [=] __device__(Index i) {
    const Complex64* first = in + i + i / voxels * (sets - 1) * voxels;
    double squares = 0;
    for (Index set = 0; set < sets; ++set) squares += power(first[set * voxels]);
    const double size = sqrt(power(*first));
    out[i] = {static_cast<float>(sqrt(squares) * (size > 0 ? first->re / size : 1)),
              static_cast<float>(sqrt(squares) * quotient<double>(first->im, size))};
  });
}

}  // namespace lockstep::gpu
