// A thread sorts its eight neighbours in registers, by odd-even transposition.

#include "gpu/base/each.cuh"
#include "gpu/stages/images/repair_pixels.hpp"

namespace lockstep::gpu {
namespace {

template <class T>
__device__ bool lies_beyond(T value, T low, T high, double factor) {
  const double slack = __dmul_rn(factor, double{high} - low);
  return double{value} - high > slack || double{low} - value > slack;
}

/// Widens a span to the fifth least and greatest values within two pixels. Returns how many values
/// there are.
template <class T>
__device__ int widen_to_surround(const T* pixel, Volumes shape, const Voxel& at, T& low, T& high) {
  T least[5], most[5];
#pragma unroll
  for (int k = 0; k < 5; ++k) most[k] = -(least[k] = T{INFINITY});
  int count = 0;
  for (int place = 0; place < 25; ++place) {
    const int dy = place / 5 - 2;
    const int dx = place % 5 - 2;
    if (place == 12 || at.y + dy < 0 || at.y + dy >= shape.height || at.x + dx < 0 ||
        at.x + dx >= shape.width)
      continue;
    const T other = pixel[dy * shape.width + dx];
    if (!isfinite(other)) continue;
    ++count;
#pragma unroll
    for (int k = 4; k >= 0; --k) {
      least[k] = min(least[k], k > 0 ? max(least[k - 1], other) : other);
      most[k] = max(most[k], k > 0 ? min(most[k - 1], other) : other);
    }
  }
  low = min(low, least[4]);
  high = max(high, most[4]);
  return count;
}

}  // namespace

template <class T>
void replace_odd_pixels(const T* in, Volumes shape, double factor, T* out) {
  each_voxel("repairing pixels", shape, [=] __device__(Index i, const Voxel& at) {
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
    bool odd = !isfinite(in[i]) || lies_beyond(in[i], low, high, factor);
    low = count == 8 ? near[3] : middle;
    high = middle;
    if (!odd && lies_beyond(in[i], low, high, factor))
      odd = widen_to_surround(in + i, shape, at, low, high) >= 14 &&
            lies_beyond(in[i], low, high, factor);
    out[i] = count >= 3 && odd ? middle : in[i];
  });
}

template void replace_odd_pixels(const float*, Volumes, double, float*);
template void replace_odd_pixels(const double*, Volumes, double, double*);

}  // namespace lockstep::gpu
