// The ramp filter's passes around cuFFT's. A block takes one line; the batch lives in the L2 cache.

#include <numbers>

#include "gpu/base/launch.cuh"
#include "gpu/stages/ct/ramp.hpp"

namespace lockstep::gpu {
namespace {

/// A warp for each frequency: H[k] = 1/4 - 2 sum over odd n of cos(2 pi k n / L) / (pi n)^2.
__global__ void gain_kernel(const double* window, Index length, float* gain) {
  const Index k = thread_index() / warp_lanes;
  if (k > length / 2) return;
  double sum = 0;
  for (Index n = 1 + 2 * (threadIdx.x % warp_lanes); n < length / 2; n += 2 * warp_lanes) {
    const double phase = 2 * static_cast<double>(k * n % length) / static_cast<double>(length);
    sum += cospi(phase) / static_cast<double>(n * n);
  }
  const double ramp = 0.25 - 2 * warp_sum(sum) / (std::numbers::pi * std::numbers::pi);
  if (threadIdx.x % warp_lanes == 0) {
    gain[k] = static_cast<float>(ramp * window[k] / static_cast<double>(length));
  }
}

__device__ float* line_of(LineBatch batch) {
  return batch.padded + blockIdx.x * (batch.length + 2);
}

/// Lines past the batch's count are zeroed, since the transforms read them too.
__global__ void pad_kernel(Scan scan, LineBatch batch, LinePadding padding, Tally* not_finite) {
  float* __restrict__ padded = line_of(batch);
  const int columns = blockIdx.x < batch.count ? static_cast<int>(scan.columns) : 0;
  const float* __restrict__ line = scan.values + (batch.first + blockIdx.x) * scan.columns;
  int bad = 0;
#pragma unroll 8
  for (int i = threadIdx.x; i < columns; i += block_threads)
    padded[i] = finite_or(__ldg(line + i), 0, bad);
  add_to(not_finite, bad);

  const bool repeat = padding != LinePadding::zero && columns > 0;
  const float left = repeat ? finite_or(line[0], 0, bad) : 0;
  const float right = repeat ? finite_or(line[columns - 1], 0, bad) : 0;
  const int length = static_cast<int>(batch.length);
  const float rate = padding == LinePadding::fade ? 2 / static_cast<float>(scan.columns) : 0;
  for (int i = columns + threadIdx.x; i < length + 2; i += block_threads) {
    const bool after = i < (length + columns) / 2;
    const float rest =
        1 - fminf(rate * static_cast<float>(after ? i - columns + 1 : max(length - i, 0)), 1);
    padded[i] = (after ? right : left) * (rest * rest * (3 - 2 * rest));
  }
}

__global__ void multiply_kernel(LineBatch batch, const float* __restrict__ gain) {
  constexpr int depth = 8;
  auto* spectrum = reinterpret_cast<float2*>(line_of(batch));
  const int count = static_cast<int>(batch.length / 2 + 1);
  for (int first = threadIdx.x; first < count; first += depth * block_threads) {
    float2 values[depth];
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (first + i * block_threads < count) values[i] = spectrum[first + i * block_threads];
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int k = first + i * block_threads;
      if (k < count) spectrum[k] = {values[i].x * gain[k], values[i].y * gain[k]};
    }
  }
}

__global__ void crop_kernel(Scan scan, LineBatch batch, const float* __restrict__ view_scale,
                            float* __restrict__ out) {
  const float* padded = line_of(batch);
  const Index line = batch.first + blockIdx.x;
  const float scale = view_scale[line / scan.rows];
  const int columns = static_cast<int>(scan.columns);
#pragma unroll 8
  for (int i = threadIdx.x; i < columns; i += block_threads) {
    out[line * scan.columns + i] = scale * __ldg(padded + i);
  }
}

}  // namespace

void ramp_gain(const double* window, Index length, float* gain) {
  launch(for_each("building the filter", (length / 2 + 1) * warp_lanes), gain_kernel, window,
         length, gain);
}

void pad_lines(Scan scan, LineBatch batch, LinePadding padding, Tally* not_finite) {
  launch({"padding lines", batch.capacity}, pad_kernel, scan, batch, padding, not_finite);
}

void apply_gain(LineBatch batch, const float* gain) {
  launch({"filtering spectra", batch.count}, multiply_kernel, batch, gain);
}

void crop_lines(Scan scan, LineBatch batch, const float* view_scale, float* out) {
  launch({"cropping lines", batch.count}, crop_kernel, scan, batch, view_scale, out);
}

}  // namespace lockstep::gpu
