#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

namespace lockstep::tomography {

std::vector<StageDeclaration> stages();

/// The axes of a scan in our order: those of a single sinogram for rank 2.
Names scan_axes(int rank);

}  // namespace lockstep::tomography
