#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::ct {

/// A parallel scan of random values over half a turn.
Array any_scan(Draw& draw);

/// A parallel scan of random values over `span` degrees.
StageExample parallel_example(Draw& draw, double span);

/// A scan of one of those kinds of beam. The volume that it sees is about 60 mm wide, unless its
/// detector is very narrow.
ArraySpec beam_scan(Draw& draw, const Names& beams, Index views, Index columns, double span = 0);

ArraySpec any_beam(Draw& draw, Index most_views, Index most_columns);

/// Half of the time, a random centre, voxel size and offset of the volume.
ParameterValues any_placing(Draw& draw, const ArraySpec& scan);

/// Sometimes chooses the Fourier projector, where the scan allows it.
ParameterValues with_any_projector(Draw& draw, const ArraySpec& scan, ParameterValues parameters);
StageExample with_any_projector(Draw& draw, StageExample example);

/// A scan of two ellipsoids, with the case's values as noise on it.
Array with_object(Draw& draw, const ArraySpec& scan);

/// A scan of an object about an axis whose position the scan does not state.
StageExample off_axis_example(Draw& draw);

StageExample back_projection_example(Draw& draw);

}  // namespace lockstep::ct
