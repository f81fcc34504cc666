#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

namespace lockstep::ct {

/// These return the first input, and throw InputError unless it is a scan.
const ArraySpec& scan_of(const InputSpecs& inputs);
const ArraySpec& scan_with_angles(const InputSpecs& inputs);

/// The first input, for a stage of parallel beams only. The error names the stage to use
/// `otherwise`.
const ArraySpec& parallel_scan_of(const InputSpecs& inputs, const char* otherwise);

Port scan_port();

/// The counter of input values that are NaN or infinite, and are taken for 0.
Counter not_finite();

/// A warning if the scan's unit is not that of line integrals, which `remedy` would make.
Names unless_logged(const ArraySpec& scan, const char* remedy);

/// The unit that marks flats which were estimated from a sinogram's edges.
constexpr const char* open_beam_unit = "open beam";

/// The names of a scan's axes, in the order that stages take. Rank 2 is a single sinogram.
Names scan_axes(int rank);

/// The parameters `average` and `frames`.
ParameterDeclaration flat_average();
ParameterDeclaration flat_frames();

/// Whether the scan is already past flat_field, and past minus_log, so that those pass it on.
bool is_normalized(const ArraySpec& scan, const Parameters& parameters);
bool is_logged(const ArraySpec& scan, const Parameters& parameters);

/// The runs of flat frames that were taken together, in the order of time.
std::vector<Range> flat_runs(const ArraySpec& flats);
/// The position of each frame of a scan among those runs: 0.25 is a quarter of the way from the
/// first run to the second.
Numbers places_among_flats(const ArraySpec& scan, const ArraySpec& flats);

}  // namespace lockstep::ct
