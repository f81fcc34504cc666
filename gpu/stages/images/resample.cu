#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/images/resample.hpp"

namespace lockstep::gpu {
namespace {

template <class T>
struct LinearTaps {
  Index low;
  Index high;
  T part;

  /// A sample with no weight is not read, so its NaN does not spread.
  template <class Read>
  [[nodiscard]] __device__ T blend(Read read) const {
    const T first = low < 0 ? 0 : read(low);
    const T second = high < 0 || part == 0 ? 0 : read(high);
    return (1 - part) * first + part * second;
  }
};

__device__ double shift_of(const AffineMap& how, const Voxel& at, int axis) {
  if (!how.shifts) return 0;
  const Index frame =
      static_cast<unsigned>(at.volume) / static_cast<unsigned>(how.volumes_per_shift);
  return how.shifts[(frame + 1) * how.from.dimensions + axis - 3];
}

/// The position is rounded as the definition has it, with no fused multiply-add.
template <class T>
__device__ LinearTaps<T> linear_taps(const AffineMap& how, const Voxel& at, int axis,
                                     Index length) {
  const auto& row = how.matrix[axis];
  double position =
      __dmul_rn(row[0], at.z) + __dmul_rn(row[1], at.y) + row[3] + shift_of(how, at, axis);
  position = fmin(fmax(position + __dmul_rn(row[2], at.x), -1e15), 1e15);
  const double whole = floor(how.nearest ? position + 0.5 : position);
  const auto index = static_cast<Index>(whole);
  return {fold(index, length, how.border), fold(index + 1, length, how.border),
          how.nearest ? 0 : static_cast<T>(position - whole)};
}

template <class T>
__device__ T resampled(const T* in, const AffineMap& how, const Voxel& at) {
  const Volumes& from = how.from;
  const LinearTaps<T> down = linear_taps<T>(how, at, 1, from.height);
  const LinearTaps<T> across = linear_taps<T>(how, at, 2, from.width);
  const auto in_slice = [&](Index z) {
    const T* slice = in + (at.volume * from.depth + z) * from.height * from.width;
    return down.blend(
        [&](Index y) { return across.blend([&](Index x) { return slice[y * from.width + x]; }); });
  };
  return from.dimensions == 2 ? in_slice(0)
                              : linear_taps<T>(how, at, 0, from.depth).blend(in_slice);
}

/// Linear interpolation within an image. Returns false, having written nothing, unless all of a
/// thread's pixels come from its inside.
template <class T>
__device__ bool resample_inside(const T* __restrict__ in, T* __restrict__ out, const AffineMap& how,
                                const Voxel& top) {
  constexpr double rounder =
      0x1.8p52;  // Added with rounding down, it leaves the floor in the low word.
  const Index lengths[2] = {how.from.height, how.from.width};
  int whole[each_per_thread][2];
  T part[each_per_thread][2];
  bool inside = top.y + each_per_thread <= how.to.height;
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    const auto& row = how.matrix[axis + 1];
    const double shift = shift_of(how, top, axis + 1);
    const auto last = static_cast<double>(lengths[axis] - 1);
#pragma unroll
    for (int k = 0; k < each_per_thread; ++k) {
      const double position = __dmul_rn(row[1], static_cast<double>(top.y) + k) + row[3] + shift +
                              __dmul_rn(row[2], top.x);
      const double rounded = __dadd_rd(position, rounder);
      inside = inside && position >= 0 && position < last;
      whole[k][axis] = __double2loint(rounded);
      part[k][axis] = static_cast<T>(position - (rounded - rounder));
    }
  }
  if (!inside) return false;
  const auto blend = [](T first, T second, T weight) {
    return (1 - weight) * first + weight * (weight == 0 ? 0 : second);
  };
  T values[each_per_thread];
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    const T* above = in + (top.volume * lengths[0] + whole[k][0]) * lengths[1] + whole[k][1];
    const T* below = above + lengths[1];
    values[k] = blend(blend(above[0], above[1], part[k][1]), blend(below[0], below[1], part[k][1]),
                      part[k][0]);
  }
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k)
    out[offset_of(how.to, top) + k * how.to.width] = values[k];
  return true;
}

template <class T>
__global__ void __launch_bounds__(block_threads, 4)
    resample_kernel(const T* in, T* out, AffineMap how, Tiling tiling) {
  const Voxel top = tiling.first_voxel();
  if (!is_within(how.to, top) ||
      (how.from.dimensions == 2 && !how.nearest && resample_inside(in, out, how, top)))
    return;
  visit_voxels(tiling, [&](Index i, const Voxel& at) { out[i] = resampled(in, how, at); });
}

}  // namespace

template <class T>
void resample(const T* in, T* out, const AffineMap& how) {
  const Tiling tiling{how.to};
  launch({"resampling", tiling.blocks()}, resample_kernel<T>, in, out, how, tiling);
}

template <class T>
void bin_pixels(const T* in, T* out, Volumes from, Volumes to, int side, bool mean) {
  const int deep = from.dimensions == 3 ? side : 1;
  const T divisor = mean ? static_cast<T>(deep * side * side) : 1;
  tabulate_voxels("binning", out, to, [=] __device__(Index, const Voxel& at) {
    T sum = 0;
    for (int line = 0; line < deep * side; ++line) {
      const T* row = in + offset_of(from, {at.volume, at.z * deep + line / side,
                                           at.y * side + line % side, at.x * side});
      for (int x = 0; x < side; ++x) sum += row[x];
    }
    return sum / divisor;
  });
}

template void resample(const float*, float*, const AffineMap&);
template void resample(const double*, double*, const AffineMap&);
template void bin_pixels(const float*, float*, Volumes, Volumes, int, bool);
template void bin_pixels(const double*, double*, Volumes, Volumes, int, bool);

}  // namespace lockstep::gpu
