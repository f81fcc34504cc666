#pragma once

#include "core/stage/declaration.hpp"

namespace lockstep::ct {

/// The z of the volume's middle: the parameter `z`, or else the scan's default. A scan with
/// `vectors` has none.
double volume_level(const ArraySpec& scan, const Parameters& parameters, bool vectors);

}  // namespace lockstep::ct
