// A block for each candidate, and a warp for each pair of profiles in turn. The work is small, so
// it is done in double, where the moments can be taken in one pass.

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/base/order.cuh"
#include "gpu/stages/ct/find_center.hpp"

namespace lockstep::gpu {
namespace {

constexpr int warps = block_threads / warp_lanes;

/// The sum of one value from each warp, in a fixed order, in every thread.
__device__ double sum_of_warps(double value) {
  __shared__ double partial[warps];
  __syncthreads();
  if (threadIdx.x % warp_lanes == 0) partial[threadIdx.x / warp_lanes] = value;
  __syncthreads();
  double sum = 0;
  for (const double part : partial) sum += part;
  return sum;
}

__device__ double block_sum(double value) { return sum_of_warps(warp_sum(value)); }

/// The median of the five values around a column.
__device__ double despiked(Scan scan, ViewLine view, Index column) {
  int ignored = 0;
  const auto at = [&](int n) {
    const Index i = fold(column + n, scan.columns, filters::Border::reflect);
    return finite_or(scan.values[view.line * scan.columns + i], 0, ignored);
  };
  const float a = at(-2), b = at(-1), c = at(1), d = at(2);
  const float low = fmaxf(fminf(a, b), fminf(c, d));
  const float high = fminf(fmaxf(a, b), fmaxf(c, d));
  return fmaxf(fminf(low, high), fminf(fmaxf(low, high), at(0)));
}

/// Puts the spare view in the place of one that is odd, and says whether it did.
__device__ bool replace_odd_view(Scan scan, ProfileSource& source) {
  if (source.spare.line == source.next.line) return false;
  double excess = 0;
  double from_nearest = 0;
  double from_next = 0;
  for (Index column = threadIdx.x; column < scan.columns; column += block_threads) {
    const double a = despiked(scan, source.nearest, column);
    const double b = despiked(scan, source.next, column);
    const double c = despiked(scan, source.spare, column);
    excess += (a - b) * (a - b) - ct::odd_view_floor * (a * a + b * b);
    from_nearest += (a - c) * (a - c);
    from_next += (b - c) * (b - c);
  }
  from_nearest = block_sum(from_nearest);
  from_next = block_sum(from_next);
  if (block_sum(excess) <= ct::odd_view_ratio * fmin(from_nearest, from_next)) return false;
  if (from_next <= from_nearest) source.nearest = source.next;
  source.next = source.spare;
  return true;
}

/// A block for each profile.
__global__ void profile_kernel(Scan scan, CenterSearch search, double* unsmoothed, double* profiles,
                               double* squares, Tally* odd_views) {
  ProfileSource source = search.sources[blockIdx.x];
  if (replace_odd_view(scan, source) && threadIdx.x == 0) add_to(odd_views, 1);
  const double along = source.nearest.turn / (source.nearest.turn - source.next.turn);
  double* line = unsmoothed + blockIdx.x * scan.columns;
  for (Index column = threadIdx.x; column < scan.columns; column += block_threads) {
    line[column] = (1 - along) * despiked(scan, source.nearest, column) +
                   along * despiked(scan, source.next, column);
  }
  __syncthreads();

  double energy = 0;
  for (Index column = threadIdx.x; column < scan.columns; column += block_threads) {
    double sum = 0;
    for (int n = -search.radius; n <= search.radius; ++n) {
      sum +=
          search.smoothing[abs(n)] * line[fold(column + n, scan.columns, filters::Border::nearest)];
    }
    profiles[blockIdx.x * scan.columns + column] = sum;
    energy += sum * sum;
  }
  energy = block_sum(energy);
  if (threadIdx.x == 0) squares[blockIdx.x] = energy;
}

__global__ void cost_kernel(const double* __restrict__ profiles, const double* __restrict__ squares,
                            Index columns, CenterSearch search, float* cost) {
  const Index doubled = search.first_doubled + blockIdx.x;
  const Index last = min(doubled, columns - 1);
  const Index first = doubled - last;
  const auto overlap = static_cast<double>(last - first + 1);
  double mismatch = 0;
  double contrast = 0;
  for (Index pair = threadIdx.x / warp_lanes; 2 * pair < search.profiles; pair += warps) {
    const double* front = profiles + 2 * pair * columns;
    const double* back = front + columns;
    double sum_a = 0;
    double sum_b = 0;
    double apart = 0;
    double both = 0;
    for (Index i = first + threadIdx.x % warp_lanes; i <= last; i += warp_lanes) {
      const double a = front[i];
      const double b = back[doubled - i];
      sum_a += a;
      sum_b += b;
      apart += (a - b) * (a - b);
      both += a * a + b * b;
    }
    sum_a = warp_sum(sum_a);
    sum_b = warp_sum(sum_b);
    const double damping = 1e-6 * (squares[2 * pair] + squares[2 * pair + 1]);
    mismatch += warp_sum(apart) - (sum_a - sum_b) * (sum_a - sum_b) / overlap + damping;
    contrast += warp_sum(both) - (sum_a * sum_a + sum_b * sum_b) / overlap + damping;
  }
  mismatch = sum_of_warps(mismatch);
  contrast = sum_of_warps(contrast);
  if (threadIdx.x == 0)
    cost[blockIdx.x] = contrast > 0 ? static_cast<float>(mismatch / contrast) : 1;
}

/// One warp finds the best candidate. The least of (cost, index) is the first least cost.
__global__ void choose_kernel(const float* cost, CenterSearch search, float* center, Tally* at_edge,
                              Tally* weak) {
  unsigned long long least = ~0ULL;
  for (unsigned i = threadIdx.x; i < search.candidates; i += warp_lanes) {
    least = min(least, static_cast<unsigned long long>(to_key(cost[i])) << 32 | i);
  }
  for (int step = warp_lanes / 2; step > 0; step /= 2) {
    least = min(least, __shfl_xor_sync(~0U, least, step));
  }
  if (threadIdx.x != 0) return;
  const auto best = static_cast<unsigned>(least);
  const bool inside = best > 0 && best + 1 < search.candidates;
  double doubled = static_cast<double>(search.first_doubled + best);
  if (inside) {
    const double before = cost[best - 1];
    const double after = cost[best + 1];
    doubled += 0.5 * (before - after) / (before - 2.0 * cost[best] + after);
  }
  *center = static_cast<float>(doubled / 2);
  *at_edge = !inside;
  *weak = cost[best] > 0.5F;
}

}  // namespace

void search_center(Scan scan, CenterSearch search, float* cost, float* center, Tally* at_edge,
                   Tally* weak, Tally* odd_views) {
  const DeviceBuffer<double> unsmoothed(search.profiles * scan.columns);
  const DeviceBuffer<double> profiles(search.profiles * scan.columns);
  const DeviceBuffer<double> squares(search.profiles);
  launch({"smoothing profiles", search.profiles}, profile_kernel, scan, search, unsmoothed.data(),
         profiles.data(), squares.data(), odd_views);
  launch({"matching profiles", search.candidates}, cost_kernel, profiles.data(), squares.data(),
         scan.columns, search, cost);
  choose_center(cost, search, center, at_edge, weak);
}

void choose_center(const float* cost, CenterSearch search, float* center, Tally* at_edge,
                   Tally* weak) {
  launch({"choosing the centre", 1, warp_lanes}, choose_kernel, cost, search, center, at_edge,
         weak);
}

}  // namespace lockstep::gpu
