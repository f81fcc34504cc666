// These functions read a few lines of a scan to learn what a plan must know before the rest is
// read.

#pragma once

#include "core/array/source.hpp"

namespace lockstep::io {

/// Guesses from its profile whether a scan of floats with no flats holds "transmission" or "line
/// integral". The result is empty for counts, and if the profile is not clear.
std::string unit_by_profile(const Source& scan);

/// Finds the attributes `detector` and `object` from the scan's edges. `flats` may be null.
Attributes traits_by_edges(const Source& scan, const Source* flats);

/// Whether the beam changed far more between the two halves of the flats than from one flat to the
/// next. That shows that the scan was taken between the halves.
bool has_two_halves(const Source& flats);

Source with_attributes(const Source& source, const Attributes& more);

}  // namespace lockstep::io
