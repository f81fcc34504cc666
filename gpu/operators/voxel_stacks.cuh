#pragma once

#include "gpu/base/each.cuh"
#include "gpu/operators/projector.hpp"

namespace lockstep::gpu {

/// Gives a thread `Deep` voxels along z, which share their rays as seen from above. It calls
/// add(view, the lowest voxel, the number of voxels inside the volume, their sums) for each view.
template <int Deep, class Add>
void sum_views_by_stacks(const DeviceGeometry& geometry, float* volume, LaunchProgress progress,
                         Add add) {
  const int depth = geometry.depth;
  const int views = geometry.count;
  const Volumes stacks{1, divide_up(depth, Deep), geometry.height, geometry.width};
  progress.work = Index{16} * Deep * views;
  each_voxel(
      "back-projecting", stacks,
      [=] __device__(Index, const Voxel& stack) {
        const Voxel lowest{0, stack.z * Deep, stack.y, stack.x};
        const int count = min(Deep, depth - lowest.z);
        float sums[Deep] = {};
        for (int view = 0; view < views; ++view) add(view, lowest, count, sums);
#pragma unroll
        for (int k = 0; k < Deep; ++k) {
          if (k < count)
            volume[(Index{lowest.z + k} * stacks.height + lowest.y) * stacks.width + lowest.x] =
                sums[k];
        }
      },
      progress);
}

}  // namespace lockstep::gpu
