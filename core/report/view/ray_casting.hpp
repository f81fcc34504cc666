#pragma once

#include "core/array/vec.hpp"
#include "core/base/monitor.hpp"
#include "core/report/view/measure.hpp"

// Pictures of a volume from any side, by parallel rays (Levoy, IEEE CG&A 8(3), 1988).
namespace lockstep::view {

enum class Rendering { maximum, shaded };

/// The directions of the picture's rows and columns, in the volume's (x, y, z).
struct Camera {
  Vec right{1, 0, 0};
  Vec down{0, 1, 0};

  /// The camera after the volume's near side was pulled right and down by those angles.
  [[nodiscard]] Camera turned(double rightwards, double downwards) const;
};

/// The planes of a cut along the axis `depth`, as a float32 (z, y, x) volume of at most `most`
/// voxels along each axis. A voxel is the largest of its finite elements for a maximum, and
/// otherwise their mean. If it has none, it is the volume's least value. Unless all three spacings
/// are known, an element counts as a unit cube.
Array voxels_of(const Piece& piece, const PlaneCut& cut, int depth, Part part, Rendering rendering,
                Index most, const Monitor& monitor);

/// Levels that suit such a volume, which are those of its maximum along z.
Levels levels_of_voxels(const Array& voxels);

/// A square picture, which spans the volume's diagonal. A shaded one is clear at the low level and
/// dense at the high one, and its values run between those as it gets brighter.
Array cast_rays(const Array& voxels, Rendering rendering, const Camera& camera,
                const Levels& levels, Index side, const Monitor& monitor);

}  // namespace lockstep::view
