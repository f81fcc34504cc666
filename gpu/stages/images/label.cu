// Labels come from a union-find forest in which each element points to an earlier one of its part,
// so every root is its part's first element, whatever the order of the unions.

#include <cub/block/block_scan.cuh>

#include "gpu/array/algorithms.hpp"
#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/label.hpp"

namespace lockstep::gpu {
namespace {

/// A long path is halved on the way, or an object that is one line would take quadratic time.
__device__ int root_of(int* parents, int i) {
  constexpr int short_path = 8;
  const volatile int* current = parents;
  for (int up = current[i], steps = 0; up != i; ++steps) {
    const int further = current[up];
    if (steps >= short_path && further != up) atomicMin(&parents[i], further);
    i = up;
    up = further;
  }
  return i;
}

__device__ void unite(int* parents, int a, int b) {
  while (true) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    if (a == b) return;
    const int later = max(a, b);
    b = min(a, b);
    a = atomicMin(&parents[later], b);
    if (a == later) return;
  }
}

/// Each element points to the start of its run within the warp; the background holds -1.
__global__ void start_runs_kernel(RealArray mask, unsigned width, int* parents) {
  const Index i = thread_index();
  const bool object = i < mask.count && value_at(mask, i) != 0;
  const unsigned objects = __ballot_sync(~0U, object);
  const unsigned starts =
      __ballot_sync(~0U, static_cast<unsigned>(i) % width == 0) | ~(objects << 1);
  const int back = __clz(static_cast<int>(starts << (warp_lanes - 1 - threadIdx.x % warp_lanes)));
  if (i < mask.count) parents[i] = object ? static_cast<int>(i) - back : -1;
}

/// Joins an element to an earlier row, unless its left neighbour's union does that already.
__device__ void join_row(int* parents, int i, int other, int x, int width, bool full) {
  const bool left = x > 0 && parents[other - 1] >= 0;
  if (parents[other] >= 0) {
    if (!left || parents[i - 1] < 0) unite(parents, i, other);
  } else if (full) {
    if (left) unite(parents, i, other - 1);
    if (x + 1 < width && parents[other + 1] >= 0) unite(parents, i, other + 1);
  }
}

/// Points each element at its root, and numbers the roots within each block.
__global__ void rank_roots_kernel(int* parents, Index count, int* ranks, int* totals) {
  const Index i = thread_index();
  const int root =
      i < count && parents[i] >= 0 ? parents[i] = root_of(parents, static_cast<int>(i)) : -1;
  using Scan = cub::BlockScan<int, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  int before = 0;
  int total = 0;
  Scan(storage).ExclusiveSum(root == i ? 1 : 0, before, total);
  if (root == i) ranks[i] = before;
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

}  // namespace

void label_parts(RealArray mask, Volumes shape, bool full, std::int32_t* labels,
                 std::int64_t* count) {
  const DeviceBuffer<int> forest(mask.count);
  int* parents = forest.data();
  const Launch all = for_each("labelling", mask.count);
  const auto width = static_cast<int>(shape.width);
  launch(all, start_runs_kernel, mask, width, parents);
  each_voxel("joining parts", shape, [=] __device__(Index offset, const Voxel& at) {
    const auto i = static_cast<int>(offset);
    if (parents[i] < 0) return;
    if (at.x > 0 && i % warp_lanes == 0 && parents[i - 1] >= 0) unite(parents, i, i - 1);
    if (at.y > 0) join_row(parents, i, i - width, at.x, width, full);
    for (int dy = full ? -1 : 0; at.z > 0 && dy <= (full ? 1 : 0); ++dy) {
      if (at.y + dy >= 0 && at.y + dy < shape.height)
        join_row(parents, i, i + (dy - static_cast<int>(shape.height)) * width, at.x, width, full);
    }
  });
  number_forest(parents, mask.count, labels, count);
}

void number_forest(int* parents, Index size, std::int32_t* labels, std::int64_t* count) {
  const Launch all = for_each("labelling", size);
  const DeviceBuffer<int> ranks(size);
  const DeviceBuffer<int> totals(all.blocks);
  launch(all, rank_roots_kernel, parents, size, ranks.data(), totals.data());
  prefix_sum(totals.data(), all.blocks);
  each("counting parts", 1,
       [=, last = totals.data() + all.blocks - 1] __device__(Index) { *count = *last; });
  tabulate("numbering parts", labels, size,
           [=, rank = ranks.data(), through = totals.data()] __device__(Index i) {
             const int root = parents[i];
             if (root < 0) return 0;
             return (root < block_threads ? 0 : through[root / block_threads - 1]) + rank[root] + 1;
           });
}

}  // namespace lockstep::gpu
