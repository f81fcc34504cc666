// A block for each candidate, and a warp for each pair of profiles in turn. The work is small, so
// it is done in double, where the moments can be taken in one pass.

#include "gpu/order.cuh"
#include "gpu/tomography/kernels.hpp"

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

/// A block for each profile.
__global__ void profile_kernel(Scan scan, CenterSearch search, double* profiles, double* squares) {
  const ProfileSource source = search.sources[blockIdx.x];
  const float* nearest = scan.values + source.nearest * scan.columns;
  const float* next = scan.values + source.next * scan.columns;
  int ignored = 0;
  double energy = 0;
  for (Index column = threadIdx.x; column < scan.columns; column += block_threads) {
    double sum = 0;
    for (int n = -search.radius; n <= search.radius; ++n) {
      const Index i = fold(column + n, scan.columns, filters::Border::nearest);
      sum += search.smoothing[abs(n)] * ((1 - source.along) * finite_or(nearest[i], 0, ignored) +
                                         source.along * finite_or(next[i], 0, ignored));
    }
    profiles[blockIdx.x * scan.columns + column] = sum;
    energy += sum * sum;
  }
  energy = sum_of_warps(warp_sum(energy));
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

/// One warp. The least of (cost, index) is the first least cost.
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
                   Tally* weak) {
  const DeviceBuffer<double> profiles(search.profiles * scan.columns);
  const DeviceBuffer<double> squares(search.profiles);
  launch({"smoothing profiles", search.profiles}, profile_kernel, scan, search, profiles.data(),
         squares.data());
  launch({"matching profiles", search.candidates}, cost_kernel, profiles.data(), squares.data(),
         scan.columns, search, cost);
  launch({"choosing the centre", 1, warp_lanes}, choose_kernel, cost, search, center, at_edge,
         weak);
}

}  // namespace lockstep::gpu
