#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

namespace lockstep::tomography {

std::vector<StageDeclaration> stages();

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

/// The parameter `average`.
ParameterDeclaration flat_average();

}  // namespace lockstep::tomography
