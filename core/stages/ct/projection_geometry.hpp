#pragma once

#include <vector>

#include "core/array/dtype.hpp"
#include "core/array/vec.hpp"

// Where a scan's rays run through a volume (docs/ct.md). Coordinates are voxel indices.
namespace lockstep::ct {

struct ViewVectors {
  Vec source;  ///< The source's position, or a parallel beam's direction.
  Vec corner;  ///< The middle of the detector's first pixel.
  Vec across;  ///< The step to the next column, as `down` is to the next row.
  Vec down;
};

struct ProjectionGeometry {
  bool planar = true;  ///< Each row sees its own slice, so z plays no part.
  bool divergent = false;
  Index rows = 1;
  Index columns = 1;
  Index depth = 1;
  Index height = 1;
  Index width = 1;
  double voxel = 1;
  double magnification = 1;  ///< The magnification of what lies on the axis.
  std::vector<ViewVectors> views;
  bool band_limited = false;  ///< The projector is the Fourier pair.
  /// The angle in radians from one column of a curved detector to the next, or 0 if it is flat.
  /// `views` then hold the planes that touch its cylinder along the column `center`.
  double arc_step = 0;
  double center = 0;

  [[nodiscard]] bool is_curved() const { return arc_step > 0; }
  [[nodiscard]] Index voxels() const { return depth * height * width; }
  [[nodiscard]] Index rays() const { return static_cast<Index>(views.size()) * rows * columns; }

  /// The geometry of every `stride`th view, from `first` on.
  [[nodiscard]] ProjectionGeometry subset(Index first, Index stride) const {
    ProjectionGeometry part = *this;
    part.views.clear();
    for (auto i = static_cast<std::size_t>(first); i < views.size(); i += stride)
      part.views.push_back(views[i]);
    return part;
  }
};

/// A ray steps along y rather than x, or z rather than either, only if its direction is this many
/// times larger along that axis. Rounding therefore does not decide at 45 degrees.
constexpr double steeper = 1 + 1e-9;

/// No column of a curved detector lies further from the axis than this, in radians (75 degrees).
constexpr double widest_arc = 1.309;

/// The Fourier method's kernel is exp(beta (sqrt(1 - (t / reach)^2) - 1)) - exp(-beta), of Barnett,
/// Magland and af Klinteberg (2019). On a grid twice as fine it is good to 1e-6.
constexpr double gridding_reach = 3.5;
constexpr double gridding_beta = 16.1;

/// The highest frequency that the Fourier method uses, which keeps the kernel inside the grid.
constexpr Index last_frequency(Index length) { return length / 2 - 4; }

constexpr double greatest_ratio = 10;  ///< osem limits the ratio b / A x to this.

}  // namespace lockstep::ct
