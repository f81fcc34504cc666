#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

namespace lockstep::ct {

std::vector<StageDeclaration> parallel_stages();

/// A copy of one of those, for a stage that is much like it.
StageDeclaration declaration_of(const std::string& kind);

/// The first input. They throw InputError unless it is a scan.
const ArraySpec& scan_of(const InputSpecs& inputs);
const ArraySpec& scan_with_angles(const InputSpecs& inputs);

Counter not_finite();

/// A warning if the scan's unit is not that of line integrals, which `remedy` would make.
Names unless_logged(const ArraySpec& scan, const char* remedy);

/// That of flats which were made up from a sinogram's edges.
constexpr const char* open_beam_unit = "open beam";

/// The axes of a scan in our order: those of a single sinogram for rank 2.
Names scan_axes(int rank);

/// The parameters `average` and `frames`.
ParameterDeclaration flat_average();
ParameterDeclaration flat_frames();

/// Whether flat_field, and minus_log, have nothing to do.
bool is_normalized(const ArraySpec& scan, const Parameters& parameters);
bool is_logged(const ArraySpec& scan, const Parameters& parameters);

/// The flats that were taken together, in order.
std::vector<Range> flat_runs(const ArraySpec& flats);
/// For each frame of a scan, where it lies among those runs: at 0.25 it is a quarter of the way
/// from the first to the second.
Numbers places_among_flats(const ArraySpec& scan, const ArraySpec& flats);

}  // namespace lockstep::ct
