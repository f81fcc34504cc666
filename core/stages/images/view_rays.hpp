#pragma once

#include <array>

#include "core/base/index.hpp"

// Where the rays of render_volume run, and the constants of its definition.
namespace lockstep::images {

/// An axis of the volume that the rays do not step along. The ray of the pixel (row, column)
/// crosses plane k at the index first + row * by_row + column * by_column + k * by_plane.
struct SideAxis {
  Index size;
  Index stride;
  double first;
  double by_row;
  double by_column;
  double by_plane;
  double per_step;  ///< A step's length over this axis's spacing.
};

/// The parallel rays of a picture, which step through the planes of voxels from front to back.
struct ViewRays {
  Index side;  ///< The picture's width and height.
  Index planes;
  Index front;      ///< The offset of the front plane in the volume.
  Index stride;     ///< The offset from a plane to the one behind it.
  double per_step;  ///< A step's length over the distance between planes.
  double density;   ///< The optical depth of a step at the level `high`.
  std::array<SideAxis, 2> sides;
};

/// In a shaded picture, this part of the range above `low` is still clear.
constexpr double clear_level = 0.02;
/// A ray ends when this part of its light is left.
constexpr double spent_light = 0.01;
/// A surface is lit as if it faced the eye where its gradient is well below this part of the range
/// in a step, so that rounding never decides a direction.
constexpr double faint_gradient = 0.005;
/// A difference between neighbours counts as at most this many times the range.
constexpr double steepest_gradient = 1e6;

}  // namespace lockstep::images
