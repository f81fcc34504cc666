// Gridding as a gather, so with no atomics. A thread holds one cell of up to 16 slices, which share
// the kernel's weights. A warp has 8 x 4 cells, and goes through the spokes that pass near them
// together, so that its reads fall on a few neighbouring frequencies of one spoke. The cells around
// the origin meet every spoke, so they are launched first.

#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/base/each.cuh"
#include "gpu/stages/ct/fourier_backproject.hpp"

namespace lockstep::gpu {
namespace {

constexpr float float_pi = std::numbers::pi_v<float>;

template <class T>
__device__ T gridding_kernel(T t) {
  constexpr auto beta = static_cast<T>(ct::gridding_beta);
  const T square =
      fmin(T{1}, t * t * static_cast<T>(1 / (ct::gridding_reach * ct::gridding_reach)));
  return exp(-beta * square / (1 + sqrt(1 - square))) - exp(-beta);
}

/// How many spokes lie before an angle, counting on through the half turns before and after.
__device__ int spokes_before(const Spokes& spokes, float angle) {
  const float turns = floorf(angle / float_pi);
  int low = 0;
  for (int high = spokes.count; low < high;) {
    const int middle = (low + high) / 2;
    if (spokes.sorted[middle].angle < angle - turns * float_pi) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return static_cast<int>(turns) * spokes.count + low;
}

/// `packed` is [spoke][pair of slices][frequency].
template <int Pairs>
__global__ void __launch_bounds__(block_threads)
    grid_kernel(Spokes spokes, const float4* __restrict__ packed, int slices,
                float2* __restrict__ grids) {
  const int half = spokes.length / 2;
  const int tile = static_cast<int>(thread_index() / warp_lanes);
  const int left = tile / (spokes.length / 4) * 8;
  const int top = tile % (spokes.length / 4) * 4 - half;
  const int x = left + threadIdx.x % 8;
  const int y = top + threadIdx.x % warp_lanes / 8;
  const auto last = static_cast<int>(ct::last_frequency(spokes.length));
  constexpr auto reach = static_cast<float>(ct::gridding_reach);

  // The kernel's diagonal and the tile's, with a little over.
  constexpr float nearby = 9;
  const float middle_x = static_cast<float>(left) + 3.5F;
  const float middle_y = static_cast<float>(top) + 1.5F;
  const float radius = hypotf(middle_x, middle_y);
  int from = 0;
  int to = radius - nearby > static_cast<float>(last) ? 0 : spokes.count;
  if (radius > 2 * nearby && to > 0) {
    from = spokes_before(spokes, atan2f(middle_y, middle_x) - asinf(nearby / radius));
    to = spokes_before(spokes, atan2f(middle_y, middle_x) + asinf(nearby / radius));
  }

  float4 sums[Pairs] = {};
  for (int i = from; i < to; ++i) {
    const int index = i < 0 ? i + spokes.count : i;
    const Spoke spoke = spokes.sorted[index];
    const auto step_x = static_cast<float>(spoke.x);
    const auto step_y = static_cast<float>(spoke.y);
    const int nearest =
        __float2int_rn(static_cast<float>(x) * step_x + static_cast<float>(y) * step_y);
    const auto gap_x =
        static_cast<float>(fma(static_cast<double>(nearest), spoke.x, -static_cast<double>(x)));
    const auto gap_y =
        static_cast<float>(fma(static_cast<double>(nearest), spoke.y, -static_cast<double>(y)));
    const float inverse_x = __frcp_rn(fabsf(step_x) > 1e-9F ? step_x : 1e-9F);
    const float inverse_y = __frcp_rn(fabsf(step_y) > 1e-9F ? step_y : 1e-9F);
    const float enters = fmaxf(-gap_x * inverse_x - reach * fabsf(inverse_x),
                               -gap_y * inverse_y - reach * fabsf(inverse_y));
    const float leaves = fminf(-gap_x * inverse_x + reach * fabsf(inverse_x),
                               -gap_y * inverse_y + reach * fabsf(inverse_y));
    const int end = min(__float2int_rd(leaves), last - nearest);
    for (int t = max(__float2int_ru(enters), -last - nearest); t <= end; ++t) {
      const auto along = static_cast<float>(t);
      const float weight =
          gridding_kernel(fmaf(along, step_x, gap_x)) * gridding_kernel(fmaf(along, step_y, gap_y));
      const float conjugated = nearest + t < 0 ? -weight : weight;
      const float4* values = packed + Index{index} * Pairs * half + abs(nearest + t);
#pragma unroll
      for (int pair = 0; pair < Pairs; ++pair) {
        const float4 v = values[pair * half];
        float4& sum = sums[pair];
        sum = {fmaf(weight, v.x, sum.x), fmaf(conjugated, v.y, sum.y), fmaf(weight, v.z, sum.z),
               fmaf(conjugated, v.w, sum.w)};
      }
    }
  }
  if (x > half) return;
  const Index cells = Index{spokes.length} * (half + 1);
  float2* cell = grids + Index{y < 0 ? y + spokes.length : y} * (half + 1) + x;
#pragma unroll
  for (int pair = 0; pair < Pairs; ++pair) {
    if (2 * pair < slices) cell[2 * pair * cells] = {sums[pair].x, sums[pair].y};
    if (2 * pair + 1 < slices) cell[(2 * pair + 1) * cells] = {sums[pair].z, sums[pair].w};
  }
}

}  // namespace

DeviceBuffer<Spoke> sorted_by_angle(const Spoke* spokes, Index count) {
  const DeviceBuffer<float> angles(count);
  const DeviceBuffer<int> order(count);
  tabulate("taking angles", angles.data(), count,
           [=] __device__(Index i) { return spokes[i].angle; });
  fill_with_indices(order.data(), count);
  stable_sort_by_key(angles.data(), order.data(), count);
  DeviceBuffer<Spoke> sorted(count);
  tabulate("ordering spokes", sorted.data(), count,
           [=, from = order.data()] __device__(Index i) { return spokes[from[i]]; });
  return sorted;
}

void pad_row(Scan scan, Index row, int length, float* lines) {
  tabulate_voxels(
      "padding lines", lines, {1, 1, scan.views, length + 2},
      [=] __device__(Index, const Voxel& at) {
        return at.x < scan.columns
                   ? zero_unless_finite(scan.values[(at.y * scan.rows + row) * scan.columns + at.x])
                   : 0.0F;
      });
}

void spoke_factors(const Spokes& spokes, Complex<float>* factors) {
  tabulate_voxels("shifting", factors, {1, 1, spokes.count, spokes.length / 2},
                  [=] __device__(Index, const Voxel& at) {
                    const Spoke spoke = spokes.sorted[at.y];
                    const double frequency = static_cast<double>(at.x) / spokes.length;
                    const double gain =
                        (at.x == 0 ? 1 : power(sinpi(frequency) / (std::numbers::pi * frequency))) /
                        spokes.length;
                    const double phase =
                        2 * frequency *
                        (spokes.center + (spoke.x + spoke.y) * (1 - spokes.size % 2) / 2);
                    return Complex<float>{static_cast<float>(gain * cospi(phase)),
                                          static_cast<float>(gain * sinpi(phase))};
                  });
}

void pack_spectra(const Spokes& spokes, const float* lines, const Complex<float>* factors, int pair,
                  int pairs, Complex<float>* packed) {
  const int half = spokes.length / 2;
  each_voxel("interleaving spectra", {1, 1, spokes.count, half},
             [=] __device__(Index i, const Voxel& at) {
               const auto* first = reinterpret_cast<const Complex<float>*>(lines) +
                                   Index{spokes.sorted[at.y].view} * (half + 1) + at.x;
               const Complex<float> a = *first * factors[i];
               const Complex<float> b = first[Index{spokes.count} * (half + 1)] * factors[i];
               reinterpret_cast<Pack<Complex<float>, 2>*>(
                   packed)[(Index{at.y} * pairs + pair) * half + at.x] = {{a, b}};
             });
}

void grid_spectra(const Spokes& spokes, const Complex<float>* packed, int slices, int pairs,
                  Complex<float>* grids) {
  launch(for_each("gridding", Index{spokes.length} * (spokes.length / 2 + 8)),
         pairs == 1 ? grid_kernel<1> : grid_kernel<gridded_pairs>, spokes,
         reinterpret_cast<const float4*>(packed), slices, reinterpret_cast<float2*>(grids));
}

void kernel_gains(const Spokes& spokes, float* gains) {
  tabulate("transforming the kernel", gains, spokes.size, [=] __device__(Index i) {
    constexpr int steps = 100;
    constexpr double width = ct::gridding_reach / steps;
    double sum = 0;
#pragma unroll 1
    for (int k = 0; k < steps; ++k)
      sum +=
          gridding_kernel((k + 0.5) * width) *
          cospi(2 * (k + 0.5) * width * static_cast<double>(i - spokes.size / 2) / spokes.length);
    return static_cast<float>(1 / (2 * width * sum));
  });
}

void crop_image(const Spokes& spokes, const float* wide, const float* gains, float* image) {
  tabulate_voxels("cropping", image, {1, 1, spokes.size, spokes.size},
                  [=] __device__(Index, const Voxel& at) {
                    const auto wrapped = [&](int i) {
                      return i - spokes.size / 2 + (i < spokes.size / 2 ? spokes.length : 0);
                    };
                    return wide[Index{wrapped(at.y)} * spokes.length + wrapped(at.x)] *
                           gains[at.y] * gains[at.x];
                  });
}

}  // namespace lockstep::gpu
