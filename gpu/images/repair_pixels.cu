// A thread sorts its eight neighbours in registers, by odd-even transposition.

#include "gpu/each.cuh"
#include "gpu/images/elements.cuh"
#include "gpu/images/kernels.hpp"

namespace lockstep::gpu {

template <class T>
void replace_odd_pixels(const T* in, Volumes shape, double factor, T* out) {
  each_place("repairing pixels", shape, [=] __device__(Index i, const Place& at) {
    // What is absent sorts last.
    T near[8];
    int count = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const int dy = (k + k / 4) / 3 - 1;
      const int dx = (k + k / 4) % 3 - 1;
      const bool inside =
          at.y + dy >= 0 && at.y + dy < shape.height && at.x + dx >= 0 && at.x + dx < shape.width;
      const T other = inside ? in[i + dy * shape.width + dx] : T{NAN};
      near[k] = isfinite(other) ? other + T{0} : T{INFINITY};
      count += isfinite(other) ? 1 : 0;
    }
#pragma unroll
    for (int round = 0; round < 8; ++round) {
#pragma unroll
      for (int k = round % 2; k < 7; k += 2) {
        const T lesser = min(near[k], near[k + 1]);
        near[k + 1] = max(near[k], near[k + 1]);
        near[k] = lesser;
      }
    }
    T low = 0, middle = 0, high = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (k == (count > 3 ? 1 : 0)) low = near[k];
      if (k == count / 2) middle = near[k];
      if (k == (count > 3 ? count - 2 : 2)) high = near[k];
    }
    const double slack = __dmul_rn(factor, double{high} - low);
    const bool odd =
        !isfinite(in[i]) || double{in[i]} - high > slack || double{low} - in[i] > slack;
    out[i] = count >= 3 && odd ? middle : in[i];
  });
}

template void replace_odd_pixels(const float*, Volumes, double, float*);
template void replace_odd_pixels(const double*, Volumes, double, double*);

}  // namespace lockstep::gpu
