#pragma once

#include <array>

#include "core/base/parallel.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::cpu {

/// The coordinates of an element in a stack of volumes.
struct VoxelIndex {
  Index volume = 0;
  Index z = 0;
  Index y = 0;
  Index x = 0;
};

constexpr VoxelIndex start_of_row(const Volumes& shape, Index row) {
  return {row / shape.height / shape.depth, row / shape.height % shape.depth, row % shape.height,
          0};
}

constexpr VoxelIndex voxel_at(const Volumes& shape, Index offset) {
  VoxelIndex at = start_of_row(shape, offset / shape.width);
  at.x = offset % shape.width;
  return at;
}

constexpr bool is_on_border(const Volumes& shape, const VoxelIndex& at) {
  return at.x == 0 || at.y == 0 || at.x + 1 == shape.width || at.y + 1 == shape.height ||
         (shape.depth > 1 && (at.z == 0 || at.z + 1 == shape.depth));
}

constexpr Index offset_of(const Volumes& shape, const VoxelIndex& at) {
  return ((at.volume * shape.depth + at.z) * shape.height + at.y) * shape.width + at.x;
}

constexpr bool is_within(const Volumes& shape, const VoxelIndex& at) {
  return at.z < shape.depth && at.y < shape.height && at.x < shape.width;
}

/// Calls `body` with each element's offset and coordinates.
template <class Body>
void each_voxel(const Volumes& shape, const Monitor& monitor, Body body) {
  parallel_ranges(shape.rows(), 1 + 8192 / shape.width, monitor, [&](Range rows) {
    for (Index row = rows.from; row < rows.to; ++row) {
      for (VoxelIndex at = start_of_row(shape, row); at.x < shape.width; ++at.x)
        body(row * shape.width + at.x, at);
    }
  });
}

/// A voxel's position along one axis, and that axis's length and stride.
struct AxisView {
  Index position;
  Index length;
  Index stride;
};

/// The axes x, y and z in turn.
constexpr std::array<AxisView, 3> axes_at(const Volumes& shape, const VoxelIndex& at) {
  return {{{at.x, shape.width, 1},
           {at.y, shape.height, shape.width},
           {at.z, shape.depth, shape.height * shape.width}}};
}

}  // namespace lockstep::cpu
