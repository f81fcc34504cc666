#pragma once

#include "gpu/base/each.cuh"
#include "gpu/stages/filters/padded.hpp"

namespace lockstep::gpu {

/// What a kernel needs of a padded copy.
template <class T>
struct Neighbourhood {
  explicit Neighbourhood(const Padded<T>& padded)
      : values(padded.values.data()),
        outer(padded.outer),
        radius(padded.radius),
        radius_z(static_cast<int>(outer.along_z(radius))) {}

  const T* values;
  Volumes outer;
  int radius;
  int radius_z;

  [[nodiscard]] __device__ const T* around(const Voxel& at) const {
    return values + offset_of(outer, {at.volume, at.z + radius_z, at.y + radius, at.x + radius});
  }

  [[nodiscard]] __device__ Index step(int dz, int dy, int dx = 0) const {
    return (dz * outer.height + dy) * outer.width + dx;
  }
};

}  // namespace lockstep::gpu
