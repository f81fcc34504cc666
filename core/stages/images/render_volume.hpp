#pragma once

#include "core/array/vec.hpp"
#include "core/stage/declaration.hpp"
#include "core/stages/images/view_rays.hpp"

namespace lockstep::images {

/// The directions of the picture's rows and columns, in the volume's (x, y, z).
struct Camera {
  Vec right{1, 0, 0};
  Vec down{0, 1, 0};

  /// The camera after the volume's near side was pulled right and down by those angles, in radians.
  [[nodiscard]] Camera turned(double rightwards, double downwards) const;

  /// The parameters `yaw`, `pitch` and `roll` that give this camera.
  [[nodiscard]] ParameterValues angles() const;
};

ViewRays view_rays(const ArraySpec& volume, const Parameters& parameters);

}  // namespace lockstep::images
