#pragma once

#include <algorithm>

#include "core/array/dtype.hpp"

namespace lockstep {

/// An array seen as a stack of volumes. An image is a volume of depth 1.
struct Volumes {
  Index count = 1;
  Index depth = 1;
  Index height = 1;
  Index width = 1;
  int dimensions = 2;

  [[nodiscard]] constexpr Index voxels() const { return depth * height * width; }
  [[nodiscard]] constexpr Index rows() const { return count * depth * height; }
  [[nodiscard]] constexpr Index size() const { return count * voxels(); }

  [[nodiscard]] constexpr Index longest() const { return std::max({depth, height, width}); }

  /// How far along z a window reaches that has this radius along the other axes.
  [[nodiscard]] constexpr Index along_z(Index radius) const { return dimensions == 3 ? radius : 0; }

  [[nodiscard]] constexpr Volumes times(Index other) const {
    return {other, depth, height, width, dimensions};
  }

  /// The shape of a real transform's spectrum.
  [[nodiscard]] constexpr Volumes half_spectrum() const {
    return {count, depth, height, width / 2 + 1, dimensions};
  }
};

}  // namespace lockstep
