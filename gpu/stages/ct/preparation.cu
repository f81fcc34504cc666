#include <numbers>

#include "gpu/each.cuh"
#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/rays.cuh"

namespace lockstep::gpu {
namespace {

__device__ float value_at(const Scan& scan, Index view, Index row, Index column) {
  return zero_unless_finite(scan.values[(view * scan.rows + row) * scan.columns + column]);
}

/// A warp for each candidate.
__global__ void match_kernel(Scan scan, Index row, const Facing* pairs, Index count,
                             CenterSearch search, float* cost) {
  const Index candidate = thread_index() / warp_lanes;
  if (candidate >= search.candidates) return;
  const Index doubled = search.first_doubled + candidate;
  double products = 0, squares = 0, total = 0, number = 0;
  for (Index v = 0; v < count; ++v) {
    for (Index i = threadIdx.x % warp_lanes; i < scan.columns; i += warp_lanes) {
      const Index mirror = doubled - i;
      if (mirror < 0 || mirror >= scan.columns) continue;
      const Facing pair = pairs[v * (2 * scan.columns - 1) + i - mirror + scan.columns - 1];
      if (pair.first < 0) continue;
      const double a = value_at(scan, pair.view, row, i);
      const double from = value_at(scan, pair.first, row, mirror);
      const double b = from + pair.fraction * (value_at(scan, pair.second, row, mirror) - from);
      products += a * b;
      squares += a * a + b * b;
      total += a + b;
      number += 2;
    }
  }
  const double energy = warp_sum(squares) * (1 + 1e-4);
  const double mismatch = energy - 2 * warp_sum(products);
  const double contrast = energy - power(warp_sum(total)) / warp_sum(number);
  if (threadIdx.x % warp_lanes == 0)
    cost[candidate] = energy > 0 ? static_cast<float>(mismatch / contrast) : 1;
}

__device__ double rising(double part) { return (1 - cospi(fmin(fmax(part, 0.0), 1.0))) / 2; }

/// Of the ray that is `u` columns from the axis, and `turn` from the orbit's start.
__device__ double claim(const ConeWeights& weights, double turn, double u) {
  const double along = weights.turns ? rising(fmin(turn, weights.arc - turn) / weights.taper) : 1;
  return weights.overlap == 0 ? along : along * rising(0.5 + 0.5 * u / weights.overlap);
}

/// A block for each line.
__global__ void weigh_kernel(Scan scan, ConeWeights weights, const float* __restrict__ shares,
                             const float* __restrict__ cosines, float* __restrict__ out,
                             Tally* not_finite) {
  const float* line = scan.values + blockIdx.x * scan.columns;
  shares += blockIdx.x / static_cast<unsigned>(scan.rows) * scan.columns;
  cosines += blockIdx.x % static_cast<unsigned>(scan.rows) * scan.columns;
  int bad = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < weights.columns; i += block_threads) {
    const Index c = i - weights.before;
    out[blockIdx.x * weights.columns + i] =
        c < 0 || c >= scan.columns ? 0
                                   : finite_or(__ldg(line + c), 0, bad) * (shares[c] * cosines[c]);
  }
  add_to(not_finite, bad);
}

}  // namespace

void keep_finite(const float* in, Index count, float* out, Tally* not_finite) {
  constexpr int run = 8;
  each("checking values", divide_up(count, run * block_threads) * block_threads,
       [=] __device__(Index thread) {
         const Index first = thread / block_threads * block_threads * run + thread % block_threads;
         int bad = 0;
         float values[run];
#pragma unroll
         for (int k = 0; k < run; ++k)
           values[k] = first + k * block_threads < count ? in[first + k * block_threads] : 0;
#pragma unroll
         for (int k = 0; k < run; ++k) {
           const float kept = finite_or(values[k], 0, bad);
           if (out && first + k * block_threads < count) out[first + k * block_threads] = kept;
         }
         if (not_finite) add_to(not_finite, bad);
       });
}

void measure_columns(Scan scan, double* sums, double* steps) {
  each("measuring columns", scan.rows * scan.columns, [=] __device__(Index i) {
    double before = value_at(scan, 0, 0, i);
    double sum = 0, travelled = 0;
    for (Index view = 0; view < scan.views; ++view) {
      const double value = value_at(scan, view, 0, i);
      sum += value;
      travelled += fabs(value - before);
      before = value;
    }
    sums[i] = sum;
    steps[i] = travelled;
  });
}

void repair_columns(Scan scan, const ColumnRepair* repairs, float* out) {
  tabulate_places("repairing columns", out, {1, scan.views, scan.rows, scan.columns},
                  [=] __device__(Index, const Place& at) {
                    const ColumnRepair repair = repairs[at.y * scan.columns + at.x];
                    return static_cast<float>(
                        __dmul_rn(1 - repair.weight,
                                  value_at(scan, at.z, at.y, repair.left) - repair.left_offset) +
                        __dmul_rn(repair.weight,
                                  value_at(scan, at.z, at.y, repair.right) - repair.right_offset));
                  });
}

void pad_frames(Scan scan, Index first, const Volumes& shape, float* padded) {
  tabulate_places("padding frames", padded, shape, [=] __device__(Index, const Place& at) {
    const Index row = at.y < (scan.rows + shape.height) / 2 ? min(Index{at.y}, scan.rows - 1) : 0;
    const Index column =
        at.x < (scan.columns + shape.width) / 2 ? min(Index{at.x}, scan.columns - 1) : 0;
    const float value =
        scan.values[(min(first + at.volume, scan.views - 1) * scan.rows + row) * scan.columns +
                    column];
    return isfinite(value) ? value : 1.0F;
  });
}

void soften_spectra(const Volumes& shape, double across, double down, Complex<float>* spectra) {
  const double x_gain = across / power(static_cast<double>(shape.width));
  const double y_gain = down / power(static_cast<double>(shape.height));
  tabulate_places(
      "softening", spectra, shape.half_spectrum(), [=] __device__(Index i, const Place& at) {
        const auto y = static_cast<float>(min(at.y, static_cast<int>(shape.height) - at.y));
        const auto x = static_cast<float>(at.x);
        return spectra[i] *
               (1 / (static_cast<float>(shape.voxels()) * (1 + static_cast<float>(x_gain) * x * x +
                                                           static_cast<float>(y_gain) * y * y)));
      });
}

void crop_frames(Scan scan, Index first, const Volumes& shape, const float* padded, float* out) {
  tabulate_places("cropping frames", out + first * scan.rows * scan.columns,
                  {std::min(shape.count, scan.views - first), 1, scan.rows, scan.columns},
                  [=] __device__(Index, const Place& at) { return padded[offset_of(shape, at)]; });
}

void stitch_views(Scan scan, const Facing* pairs, Index count, double center, float* out) {
  tabulate_places(
      "stitching", out, {1, count, scan.rows, 2 * scan.columns},
      [=] __device__(Index, const Place& at) {
        const Facing pair = pairs[at.z];
        const auto last = static_cast<double>(scan.columns - 1);
        const double u = at.x - last - 0.5;
        float sum = 0, weights = 0;
        const auto add = [&](Index view, double place, double share) {
          const auto weight = static_cast<float>(share * fmax(0.0, 1 + fmin(place, last - place)));
          const double kept = fmin(fmax(place, 0.0), last);
          const auto left = static_cast<Index>(kept);
          const auto part = static_cast<float>(kept - static_cast<double>(left));
          sum += weight * ((1 - part) * value_at(scan, view, at.y, left) +
                           part * value_at(scan, view, at.y, min(left + 1, scan.columns - 1)));
          weights += weight;
        };
        add(pair.view, center + u, 1);
        add(pair.first, center - u, 1 - pair.fraction);
        add(pair.second, center - u, pair.fraction);
        return weights > 0 ? sum / weights : 0.0F;
      });
}

void match_rays(Scan scan, Index row, const Facing* pairs, Index count, const CenterSearch& search,
                float* cost) {
  launch(for_each("matching rays", search.candidates * warp_lanes), match_kernel, scan, row, pairs,
         count, search, cost);
}

template <class T>
void blank_outside(const T* in, const Volumes& shape, double diameter, T value, T* out) {
  tabulate_places("blanking", out, shape,
                  [=, squared = diameter * diameter] __device__(Index i, const Place& at) {
                    const Index x = 2 * at.x + 1 - shape.width;
                    const Index y = 2 * at.y + 1 - shape.height;
                    return static_cast<double>(x * x + y * y) <= squared ? in[i] : value;
                  });
}

template void blank_outside(const float*, const Volumes&, double, float, float*);
template void blank_outside(const double*, const Volumes&, double, double, double*);

void weigh_rays(Scan scan, ConeWeights weights, float* out, Tally* not_finite) {
  const DeviceBuffer<float> shares(scan.views * scan.columns);
  tabulate("sharing rays", shares.data(), scan.views * scan.columns, [=] __device__(Index i) {
    constexpr double pi = std::numbers::pi;
    const double u = static_cast<double>(i % scan.columns) - weights.center;
    const double turn = weights.turns ? weights.turns[i / scan.columns] : 0;
    const double back = turn + pi - 2 * atan(u * weights.column_slope);
    const double own = claim(weights, turn, u);
    return own > 0 ? static_cast<float>(
                         own / (own + claim(weights, back < 2 * pi ? back : back - 2 * pi, -u)))
                   : 0.0F;
  });
  const DeviceBuffer<float> cosines(scan.rows * scan.columns);
  tabulate_places(
      "taking cosines", cosines.data(), {1, 1, scan.rows, scan.columns},
      [=] __device__(Index, const Place& at) {
        return static_cast<float>(rsqrt(1 + power((at.x - weights.center) * weights.column_slope) +
                                        power((at.y - weights.center_row) * weights.row_slope)));
      });

  launch({"weighting rays", scan.views * scan.rows}, weigh_kernel, scan, weights, shares.data(),
         cosines.data(), out, not_finite);
}

}  // namespace lockstep::gpu
