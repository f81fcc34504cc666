// Spreading is a gather, so it has no atomics. A thread holds one cell of up to 16 slices, which
// share the kernel's weights. A warp has 4 x 8 cells, and goes through the spokes that pass near
// them together, so that its reads fall on a few neighbouring frequencies of one spoke. The cells
// around the origin meet most spokes, so there a block's warps share one tile's spokes, and are
// launched first.
//
// In interpolating, eight lanes have one frequency, and each a row of the kernel. L1's bandwidth
// bounds both.

#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/base/each.cuh"
#include "gpu/operators/gridding.hpp"
#include "gpu/operators/gridding_kernel.cuh"

namespace lockstep::gpu {
namespace {

constexpr float float_pi = std::numbers::pi_v<float>;
constexpr int block_warps = block_threads / warp_lanes;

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

/// The blocks of one group of slices. Those of the core, where x and |y| are below `core`, have a
/// tile each, and the others 16 x 16 cells.
struct SpreadBlocks {
  constexpr explicit SpreadBlocks(const Spokes& spokes)
      : core(std::min(64, spokes.half())),
        in_core(core / 4 * (core / 4)),
        down(spokes.length / 16),
        count(in_core + divide_up(spokes.half(), 16) * down) {}

  int core;
  int in_core;
  int down;
  Index count;
};

template <int Pairs>
__global__ void __launch_bounds__(block_threads, 3)
    spread_kernel(Spokes spokes, const float4* __restrict__ spectra, int slices,
                  float2* __restrict__ grids) {
  const SpreadBlocks blocks(spokes);
  const int half = spokes.half();
  const auto block = static_cast<int>(blockIdx.x % blocks.count);
  const auto group = static_cast<int>(blockIdx.x / blocks.count);
  const int warp = threadIdx.x / warp_lanes;
  const int lane = threadIdx.x % warp_lanes;
  const bool in_core = block < blocks.in_core;
  const int outer = block - blocks.in_core;
  const int left =
      in_core ? block / (blocks.core / 4) * 4 : outer / blocks.down * 16 + warp / 2 * 4;
  const int top = in_core ? block % (blocks.core / 4) * 8 - blocks.core
                          : outer % blocks.down * 16 + warp % 2 * 8 - half;
  if (!in_core &&
      (left >= half || (left < blocks.core && top >= -blocks.core && top < blocks.core)))
    return;
  const int x = left + lane / 8;
  const int y = top + lane % 8;
  const auto last = static_cast<int>(ct::last_frequency(spokes.length));
  constexpr auto reach = static_cast<float>(ct::gridding_reach);

  // The kernel's diagonal and the tile's, with a little over.
  constexpr float nearby = 9;
  const float middle_x = static_cast<float>(left) + 1.5F;
  const float middle_y = static_cast<float>(top) + 3.5F;
  const float radius = hypotf(middle_x, middle_y);
  int from = 0;
  int to = radius - nearby > static_cast<float>(last) ? 0 : spokes.count;
  if (radius > 2 * nearby && to > 0) {
    from = spokes_before(spokes, atan2f(middle_y, middle_x) - asinf(nearby / radius));
    to = spokes_before(spokes, atan2f(middle_y, middle_x) + asinf(nearby / radius));
  }

  float4 sums[Pairs] = {};
  for (int i = in_core ? from + warp : from; i < to; i += in_core ? block_warps : 1) {
    const int index = i < 0 ? i + spokes.count : i;
    const double exact_x = spokes.sorted[index].x;
    const double exact_y = spokes.sorted[index].y;
    const auto step_x = static_cast<float>(exact_x);
    const auto step_y = static_cast<float>(exact_y);
    const int nearest =
        __float2int_rn(static_cast<float>(x) * step_x + static_cast<float>(y) * step_y);
    const auto gap_x =
        static_cast<float>(fma(static_cast<double>(nearest), exact_x, -static_cast<double>(x)));
    const auto gap_y =
        static_cast<float>(fma(static_cast<double>(nearest), exact_y, -static_cast<double>(y)));
    const float inverse_x = reciprocal(fabsf(step_x) > 1e-9F ? step_x : 1e-9F);
    const float inverse_y = reciprocal(fabsf(step_y) > 1e-9F ? step_y : 1e-9F);
    const float enters = fmaxf(-gap_x * inverse_x - reach * fabsf(inverse_x),
                               -gap_y * inverse_y - reach * fabsf(inverse_y));
    const float leaves = fminf(-gap_x * inverse_x + reach * fabsf(inverse_x),
                               -gap_y * inverse_y + reach * fabsf(inverse_y));
    const int end = min(__float2int_rd(leaves), last - nearest);
    const float4* spoke = spectra + (Index{group} * spokes.count + index) * Pairs * half;
    for (int t = max(__float2int_ru(enters), -last - nearest); t <= end; ++t) {
      const auto along = static_cast<float>(t);
      const float weight =
          gridding_kernel(fmaf(along, step_x, gap_x)) * gridding_kernel(fmaf(along, step_y, gap_y));
      const float conjugated = nearest + t < 0 ? -weight : weight;
#pragma unroll
      for (int pair = 0; pair < Pairs; ++pair) {
        const float4 v = spoke[pair * half + abs(nearest + t)];
        float4& sum = sums[pair];
        sum = {fmaf(weight, v.x, sum.x), fmaf(conjugated, v.y, sum.y), fmaf(weight, v.z, sum.z),
               fmaf(conjugated, v.w, sum.w)};
      }
    }
  }
  if (in_core) {
    __shared__ float4 shares[block_warps][warp_lanes];
#pragma unroll
    for (float4& sum : sums) {
      __syncthreads();
      shares[warp][lane] = sum;
      __syncthreads();
      for (int other = 1; other < block_warps && warp == 0; ++other) {
        const float4 v = shares[other][lane];
        sum = {sum.x + v.x, sum.y + v.y, sum.z + v.z, sum.w + v.w};
      }
    }
    if (warp > 0) return;
  }
  if (!spokes.reach(x, y)) return;
#pragma unroll
  for (int pair = 0; pair < Pairs; ++pair) {
    const int slice = 2 * (group * Pairs + pair);
    if (slice < slices) grids[spokes.cell(slice, x, y)] = {sums[pair].x, sums[pair].y};
    if (slice + 1 < slices) grids[spokes.cell(slice + 1, x, y)] = {sums[pair].z, sums[pair].w};
  }
}

constexpr int interpolated_slices = 16;

/// Frequencies beyond the last are not written.
__global__ void __launch_bounds__(block_threads)
    interpolate_kernel(Spokes spokes, const float2* __restrict__ grids, int slices,
                       float2* __restrict__ spectra) {
  const int half = spokes.half();
  const Index line = thread_index() / 8 / half;
  const auto frequency = static_cast<int>(thread_index() / 8 % half);
  const auto index = static_cast<int>(line % spokes.count);
  const Index first = line / spokes.count * interpolated_slices;
  const int tap = threadIdx.x % 8;
  const unsigned lanes = 0xffU << (threadIdx.x % warp_lanes - tap);
  if (first >= slices || frequency > ct::last_frequency(spokes.length)) return;
  const double x = frequency * spokes.sorted[index].x;
  const double y = frequency * spokes.sorted[index].y;
  const int left = __double2int_ru(x - ct::gridding_reach);
  const int row = __double2int_ru(y - ct::gridding_reach) + min(tap, kernel_taps - 1);
  const float row_weight = tap < kernel_taps ? gridding_kernel(static_cast<float>(row - y)) : 0;
  const float own_weight = gridding_kernel(static_cast<float>(left + tap - x));

  // A cell left of the middle is the conjugate of the one opposite.
  const float2* cells[kernel_taps];
  float2 weights[kernel_taps];
#pragma unroll
  for (int n = 0; n < kernel_taps; ++n) {
    const float weight = row_weight * __shfl_sync(lanes, own_weight, n, 8);
    weights[n] = {weight, left + n < 0 ? -weight : weight};
    cells[n] = grids + spokes.cell(first, abs(left + n), left + n < 0 ? -row : row);
  }
  const auto count = static_cast<int>(min(Index{interpolated_slices}, slices - first));
#pragma unroll 2
  for (int slice = 0; slice < count; ++slice) {
    float2 sum{};
#pragma unroll
    for (int n = 0; n < kernel_taps; ++n) {
      const float2 value = __ldg(cells[n] + spokes.cell(slice, 0, 0));
      sum = {fmaf(weights[n].x, value.x, sum.x), fmaf(weights[n].y, value.y, sum.y)};
    }
    // Even lanes go on with the real part, and odd ones with the imaginary.
    float part =
        (tap % 2 == 0 ? sum.x : sum.y) + __shfl_xor_sync(lanes, tap % 2 == 0 ? sum.y : sum.x, 1);
    part += __shfl_xor_sync(lanes, part, 2);
    part += __shfl_xor_sync(lanes, part, 4);
    if (tap < 2)
      reinterpret_cast<float*>(spectra + (Index{index} * slices + first + slice) * half +
                               frequency)[tap] = part;
  }
}

}  // namespace

void spread_spokes(const Spokes& spokes, const Complex<float>* spectra, int slices, int pairs,
                   Complex<float>* grids) {
  launch({"gridding", SpreadBlocks(spokes).count * divide_up(slices, 2 * pairs)},
         pairs == 1 ? spread_kernel<1> : spread_kernel<gridded_pairs>, spokes,
         reinterpret_cast<const float4*>(spectra), slices, reinterpret_cast<float2*>(grids));
}

void interpolate_spokes(const Spokes& spokes, const Complex<float>* grids, int slices,
                        Complex<float>* spectra) {
  launch(for_each("interpolating spectra",
                  divide_up(slices, interpolated_slices) * spokes.count * spokes.half() * 8),
         interpolate_kernel, spokes, reinterpret_cast<const float2*>(grids), slices,
         reinterpret_cast<float2*>(spectra));
}

DeviceBuffer<float> kernel_gains(Index size, Index length) {
  DeviceBuffer<float> gains(size);
  each("transforming the kernel", size * warp_lanes,
       [=, out = gains.data()] __device__(Index thread) {
         constexpr int steps = 4 * warp_lanes;
         constexpr double width = ct::gridding_reach / steps;
         const Index i = thread / warp_lanes;
         double sum = 0;
#pragma unroll 1
         for (auto k = static_cast<int>(thread % warp_lanes); k < steps; k += warp_lanes)
           sum += gridding_kernel((k + 0.5) * width) *
                  cospi(2 * (k + 0.5) * width * static_cast<double>(i - size / 2) /
                        static_cast<double>(length));
         sum = warp_sum(sum);
         if (thread % warp_lanes == 0) out[i] = static_cast<float>(1 / (2 * width * sum));
       });
  return gains;
}

}  // namespace lockstep::gpu
