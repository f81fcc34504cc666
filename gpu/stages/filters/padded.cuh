#pragma once

#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/filters/padded.hpp"

namespace lockstep::gpu {

/// A voxel of the images with a border that is `radius` wide.
template <class T>
__device__ T value_with_border(const T* in, const Images& images, int radius, const Voxel& at) {
  const Index z = fold(at.z - images.along_z(radius), images.depth, images.border);
  const Index y = fold(at.y - radius, images.height, images.border);
  const Index x = fold(at.x - radius, images.width, images.border);
  return (z | y | x) < 0
             ? T{0}
             : in[((at.volume * images.depth + z) * images.height + y) * images.width + x];
}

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
