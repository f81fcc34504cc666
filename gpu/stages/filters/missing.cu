#include "gpu/base/each.cuh"
#include "gpu/stages/filters/missing.hpp"

namespace lockstep::gpu {

namespace {

constexpr int searched_per_thread = 16;

template <class T>
__global__ void search_nan_kernel(const T* __restrict__ in, Index count, int* found) {
  const Index first = Index{blockIdx.x} * block_threads * searched_per_thread + threadIdx.x;
  bool any = false;
#pragma unroll
  for (int k = 0; k < searched_per_thread; ++k)
    any |= isnan(in[min(first + k * block_threads, count - 1)]);
  if (any) *found = 1;
}

template <class Body>
__global__ void each_if_kernel(const int* wanted, Index count, Body body) {
  if (*wanted == 0) return;
  for (Index i = thread_index(); i < count; i += Index{gridDim.x} * block_threads) body(i);
}

/// The grid is small, so that it costs microseconds when it is not wanted.
template <class Body>
void each_if(const char* label, const int* wanted, Index count, Body body) {
  launch(for_each(label, std::min<Index>(count, Index{1} << 19)), each_if_kernel<Body>, wanted,
         count, body);
}

}  // namespace

template <class T>
void Missing<T>::search() const {
  clear(found, sizeof *found);
  launch(for_each("looking for NaN", divide_up(shape.size(), searched_per_thread)),
         search_nan_kernel<T>, in, shape.size(), found);
}

template <class T>
void Missing<T>::fill(Index reach, T* out) const {
  each_if("filling in", found, shape.size(), [=, self = *this] __device__(Index i) {
    if (!isnan(self.in[i])) {
      out[i] = self.in[i];
      return;
    }
    const Index row = i / self.shape.width;
    const Index image = row / self.shape.height;
    const Voxel at{image / self.shape.depth, static_cast<int>(image % self.shape.depth),
                   static_cast<int>(row % self.shape.height),
                   static_cast<int>(i % self.shape.width)};
    double sum = 0;
    int count = 0;
    const auto add = [&](int dz, int dy, int dx) {
      const Voxel near{at.volume, at.z + dz, at.y + dy, at.x + dx};
      if (min(near.z, min(near.y, near.x)) < 0 || !is_within(self.shape, near)) return;
      const T value = self.in[offset_of(self.shape, near)];
      if (!isfinite(value)) return;
      sum += value;
      ++count;
    };
    for (int steps = 1; count == 0 && steps <= reach; ++steps) {
      for (int k = 0; k < 9; ++k) add(0, steps * (k / 3 - 1), steps * (k % 3 - 1));
      add(-steps, 0, 0);
      add(steps, 0, 0);
    }
    out[i] = static_cast<T>(sum / max(count, 1));
  });
}

template <class T>
void Missing<T>::restore(T* out) const {
  each_if("restoring NaN", found, shape.size(), [out, values = in] __device__(Index i) {
    if (isnan(values[i])) out[i] = values[i];
  });
}

template struct Missing<float>;
template struct Missing<double>;

}  // namespace lockstep::gpu
