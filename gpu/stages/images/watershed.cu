// Basins are trees of links. A basin's highest pass is an integer maximum, which any order of
// atomics finds alike.

#include "gpu/each.cuh"
#include "gpu/order.cuh"
#include "gpu/stages/images/elements.cuh"
#include "gpu/stages/images/kernels.hpp"

namespace lockstep::gpu {
namespace {

__device__ float height_at(const Relief& relief, int i) {
  return isnan(relief.heights[i]) ? 0 : relief.heights[i] + 0.0F;
}

/// Greater for a greater height, and of equals for the earlier element.
__device__ Tally rank_of(float height, int i) {
  return Tally{to_key(height)} << 32 | ~static_cast<unsigned>(i);
}
__device__ int element_of(Tally rank) { return static_cast<int>(~static_cast<unsigned>(rank)); }

template <class Visit>
__device__ void visit_neighbours(const Relief& relief, const Place& at, Visit visit) {
  const int reach = relief.shape.dimensions == 3 ? 1 : 0;
  for (int dz = -reach; dz <= reach; ++dz) {
    for (int k = 0; k < 9; ++k) {
      const Place near{at.volume, at.z + dz, at.y + k / 3 - 1, at.x + k % 3 - 1};
      if (min(near.z, min(near.y, near.x)) < 0 || !is_within(relief.shape, near)) continue;
      const auto other = static_cast<int>(offset_of(relief.shape, near));
      if ((relief.full || abs(dz) + abs(k / 3 - 1) + abs(k % 3 - 1) < 2) &&
          value_at(relief.mask, other) != 0)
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

bool join_basins(const Relief& relief, int* links, Tally* passes) {
  const Index count = relief.mask.count;
  clear(passes, (count + 1) * Index{sizeof(Tally)});
  each_place("finding passes", relief.shape, [=] __device__(Index i, const Place& at) {
    const int peak = links[i];
    if (peak < 0) return;
    Tally best = 0;
    visit_neighbours(relief, at, [&](int other) {
      const int beyond = links[other];
      if (rank_of(height_at(relief, beyond), beyond) > rank_of(height_at(relief, peak), peak))
        best = max(best,
                   rank_of(fminf(height_at(relief, static_cast<int>(i)), height_at(relief, other)),
                           beyond));
    });
    if (best != 0) atomicMax(&passes[peak], best);
  });
  each("joining basins", count, [=] __device__(Index i) {
    const double peak = height_at(relief, static_cast<int>(i));
    if (passes[i] == 0 || !(peak - from_key(static_cast<unsigned>(passes[i] >> 32)) <=
                            relief.depth + __dmul_rn(relief.share, peak)))
      return;
    links[i] = element_of(passes[i]);
    atomicMax(&passes[count], Tally{1});
  });
  return fetch(passes + count) != 0;
}

}  // namespace

void label_basins(const Relief& relief, std::int32_t* labels, std::int64_t* count) {
  const Index size = relief.mask.count;
  const DeviceBuffer<int> forest(size);
  const DeviceBuffer<Tally> passes(size + 1);
  int* links = forest.data();
  each_place("climbing", relief.shape, [=] __device__(Index i, const Place& at) {
    Tally highest = 0;
    if (value_at(relief.mask, i) != 0)
      visit_neighbours(relief, at, [&](int other) {
        highest = max(highest, rank_of(height_at(relief, other), other));
      });
    links[i] = element_of(highest);
  });
  link_to_peaks(links, size);
  while (join_basins(relief, links, passes.data())) link_to_peaks(links, size);

  // Each basin's root becomes its first element, which `labels` holds for now at its peak.
  tabulate("numbering basins", labels, size,
           [] __device__(Index i) { return static_cast<int>(i); });
  each("numbering basins", size, [=] __device__(Index i) {
    if (links[i] > i) atomicMin(&labels[links[i]], static_cast<int>(i));
  });
  each("numbering basins", size, [=] __device__(Index i) {
    if (links[i] >= 0) links[i] = labels[links[i]];
  });
  number_forest(links, size, labels, count);
}

}  // namespace lockstep::gpu
