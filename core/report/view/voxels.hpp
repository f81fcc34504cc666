#pragma once

#include "core/base/monitor.hpp"
#include "core/report/view/measure.hpp"

// The volumes that the 3-D view gives to the stage render_volume.
namespace lockstep::view {

enum class Rendering { maximum, shaded };

/// The planes of a cut along the axis `depth`, as a float32 (z, y, x) volume of at most `most`
/// voxels along each axis. A voxel is the largest of its finite elements for a maximum, and
/// otherwise their mean. If it has none, it is the volume's least value. Unless all three spacings
/// are known, an element counts as a unit cube.
Array voxels_of(const Piece& piece, const PlaneCut& cut, int depth, Part part, Rendering rendering,
                Index most, const Monitor& monitor);

float least_voxel(const Array& voxels, const Monitor& monitor);

/// Levels that suit such a volume, which are those of its maximum along z.
Levels levels_of_voxels(const Array& voxels);

}  // namespace lockstep::view
