// Basins are trees of links. A basin's highest pass is an integer maximum, which any order of
// atomics finds alike.

#include "gpu/array/algorithms.hpp"
#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/images/label.hpp"
#include "gpu/stages/images/watershed.hpp"

namespace lockstep::gpu {
namespace {

__device__ float height_at(const HeightMap& height_map, int i) {
  return isnan(height_map.heights[i]) ? 0 : height_map.heights[i] + 0.0F;
}

/// A rank is greater for a greater height, and among equal heights for the earlier element.
__device__ Tally rank_of(float height, int i) {
  return Tally{to_key(height)} << 32 | ~static_cast<unsigned>(i);
}
__device__ int element_of(Tally rank) { return static_cast<int>(~static_cast<unsigned>(rank)); }

template <class Visit>
__device__ void visit_neighbours(const HeightMap& height_map, const Voxel& at, Visit visit) {
  const int reach = height_map.shape.dimensions == 3 ? 1 : 0;
  for (int dz = -reach; dz <= reach; ++dz) {
    for (int k = 0; k < 9; ++k) {
      const Voxel near{at.volume, at.z + dz, at.y + k / 3 - 1, at.x + k % 3 - 1};
      if (min(near.z, min(near.y, near.x)) < 0 || !is_within(height_map.shape, near)) continue;
      const auto other = static_cast<int>(offset_of(height_map.shape, near));
      if ((height_map.full || abs(dz) + abs(k / 3 - 1) + abs(k % 3 - 1) < 2) &&
          value_at(height_map.mask, other) != 0)
        visit(other);
    }
  }
}

/// Links only ever move up their own tree, so a stale one still leads to the same peak.
void link_to_peaks(int* links, Index count) {
  each("finding peaks", count, [=] __device__(Index i) {
    volatile int* shared = links;
    for (int up = shared[i]; up >= 0 && shared[up] != up; shared[i] = up) up = shared[up];
  });
}

bool join_basins(const HeightMap& height_map, int* links, Tally* passes) {
  const Index count = height_map.mask.count;
  clear(passes, (count + 1) * Index{sizeof(Tally)});
  each_voxel("finding passes", height_map.shape, [=] __device__(Index i, const Voxel& at) {
    const int peak = links[i];
    if (peak < 0) return;
    Tally best = 0;
    visit_neighbours(height_map, at, [&](int other) {
      const int beyond = links[other];
      if (rank_of(height_at(height_map, beyond), beyond) >
          rank_of(height_at(height_map, peak), peak))
        best = max(best, rank_of(fminf(height_at(height_map, static_cast<int>(i)),
                                       height_at(height_map, other)),
                                 beyond));
    });
    if (best != 0) atomicMax(&passes[peak], best);
  });
  each("joining basins", count, [=] __device__(Index i) {
    const double peak = height_at(height_map, static_cast<int>(i));
    if (passes[i] == 0 || !(peak - from_key(static_cast<unsigned>(passes[i] >> 32)) <=
                            height_map.depth + __dmul_rn(height_map.share, peak)))
      return;
    links[i] = element_of(passes[i]);
    atomicMax(&passes[count], Tally{1});
  });
  return fetch(passes + count) != 0;
}

}  // namespace

void label_basins(const HeightMap& height_map, std::int32_t* labels, std::int64_t* count) {
  const Index size = height_map.mask.count;
  const DeviceBuffer<int> forest(size);
  const DeviceBuffer<Tally> passes(size + 1);
  int* links = forest.data();
  each_voxel("climbing", height_map.shape, [=] __device__(Index i, const Voxel& at) {
    Tally highest = 0;
    if (value_at(height_map.mask, i) != 0)
      visit_neighbours(height_map, at, [&](int other) {
        highest = max(highest, rank_of(height_at(height_map, other), other));
      });
    links[i] = element_of(highest);
  });
  link_to_peaks(links, size);
  while (join_basins(height_map, links, passes.data())) link_to_peaks(links, size);

  // Each basin's root becomes its first element, which `labels` holds for now at its peak.
  fill_with_indices(labels, size);
  each("numbering basins", size, [=] __device__(Index i) {
    if (links[i] > i) atomicMin(&labels[links[i]], static_cast<int>(i));
  });
  each("numbering basins", size, [=] __device__(Index i) {
    if (links[i] >= 0) links[i] = labels[links[i]];
  });
  number_forest(links, size, labels, count);
}

}  // namespace lockstep::gpu
