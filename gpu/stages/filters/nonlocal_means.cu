// Non-local means. Neighbouring pixels' patches overlap, so for each offset in the window a thread
// sums the squared differences down its own column, for eight rows, and takes the patch's other
// columns from the lanes beside it. A warp's outer lanes serve only as such neighbours. The issue
// rate bounds it.

#include <cmath>

#include "gpu/stages/filters/nonlocal_means.hpp"
#include "gpu/stages/filters/padded.cuh"

namespace lockstep::gpu {
namespace {

constexpr int patch_run = 8;

template <class T>
struct PatchMeasure {
  int radius;
  T scale;     ///< The factor of a difference, before it is squared.
  T expected;  ///< The distance that noise alone gives.
};

/// A `Radius` above 0 is that of a flat patch; 0 stands for any patch.
template <class T, int Radius>
__global__ void __launch_bounds__(block_threads)
    patches_kernel(Neighbourhood<T> near, Strips strips, PatchMeasure<T> measure,
                   T* __restrict__ out, Index first_block) {
  const Index warp = (first_block * block_threads + thread_index()) / warp_lanes;
  if (warp >= strips.count()) return;
  const int radius = Radius > 0 ? Radius : measure.radius;
  const int patch_deep = Radius > 0 ? 0 : min(radius, near.radius_z);
  const int reach = near.radius - radius;
  const int deep = min(reach, near.radius_z);
  const int lane = threadIdx.x % warp_lanes;
  const auto width = static_cast<int>(strips.shape.width);
  const auto pitch = static_cast<int>(near.outer.width);
  Voxel top = strips.top_of(warp);
  top.x = min(top.x + lane - radius, width - 1 + radius);
  const int last = min(patch_run, static_cast<int>(strips.shape.height) - top.y) - 1;
  const auto row = [&](int n) { return Index{min(n, last + 2 * radius) - radius} * pitch; };
  const T* own = near.around(top);

  T sums[patch_run] = {};
  T weights[patch_run] = {};
  for (int dz = -deep; dz <= deep; ++dz) {
    for (int dy = -reach; dy <= reach; ++dy) {
#pragma unroll 1
      for (int dx = -reach; dx <= reach; ++dx) {
        const T* other = own + near.step(dz, dy, dx);
        T columns[patch_run] = {};
        for (int plane = -patch_deep; plane <= patch_deep; ++plane) {
#pragma unroll(Radius > 0 ? patch_run + 2 * Radius : 1)
          for (int n = 0; n < patch_run + 2 * radius; ++n) {
            const Index at = near.step(plane, 0) + row(n);
            const T difference = (__ldg(own + at) - __ldg(other + at)) * measure.scale;
#pragma unroll
            for (int k = 0; k < patch_run; ++k) {
              if (n >= k && n <= k + 2 * radius)
                columns[k] = fma(difference, difference, columns[k]);
            }
          }
        }
        T excess[patch_run];
#pragma unroll
        for (int k = 0; k < patch_run; ++k) excess[k] = columns[k] - measure.expected;
#pragma unroll(Radius > 0 ? Radius : 1)
        for (int n = 1; n <= radius; ++n) {
#pragma unroll
          for (int k = 0; k < patch_run; ++k)
            excess[k] += __shfl_up_sync(~0U, columns[k], n) + __shfl_down_sync(~0U, columns[k], n);
        }
#pragma unroll
        for (int k = 0; k < patch_run; ++k) {
          const T weight = exp(excess[k] <= 0 ? 0 : -excess[k]);
          sums[k] = fma(weight, __ldg(other + row(k + radius)), sums[k]);
          weights[k] += weight;
        }
      }
    }
  }
  if (lane < radius || lane >= warp_lanes - radius || top.x >= width) return;
#pragma unroll
  for (int k = 0; k < patch_run; ++k) {
    if (k <= last) out[offset_of(strips.shape, top) + Index{k} * width] = sums[k] / weights[k];
  }
}

}  // namespace

template <class T>
void average_by_patches(const Padded<T>& padded, int patch_radius, double noise, double strength,
                        T* out, const LaunchProgress& progress) {
  const int dimensions = padded.inner.dimensions;
  const PatchMeasure<T> measure{
      patch_radius,
      static_cast<T>(std::pow(2 * patch_radius + 1, -0.5 * dimensions) / (strength * noise)),
      static_cast<T>(2 / (strength * strength))};
  const Strips strips{padded.inner, patch_run, warp_lanes - 2 * patch_radius};
  auto kernel = patches_kernel<T, 0>;
  if constexpr (std::is_same_v<T, float>) {
    if (patch_radius == 2 && dimensions == 2) kernel = patches_kernel<T, 2>;
  }
  launch_in_parts(for_each("comparing patches", strips.count() * warp_lanes),
                  block_threads * progress.work, progress, kernel, Neighbourhood(padded), strips,
                  measure, out);
}

template void average_by_patches(const Padded<float>&, int, double, double, float*,
                                 const LaunchProgress&);
template void average_by_patches(const Padded<double>&, int, double, double, double*,
                                 const LaunchProgress&);

}  // namespace lockstep::gpu
