// What a few lines of a scan show of it, and a plan must know before it reads the rest.

#pragma once

#include "core/array/source.hpp"

namespace lockstep::io {

/// "transmission" or "line integral", for a scan of floats with no flats whose profile says which
/// it is; empty for counts, and where it does not say.
std::string unit_by_profile(const Source& scan);

/// The attributes `detector` and `object`, as the scan's edges show them. `flats` may be null.
Attributes traits_by_edges(const Source& scan, const Source* flats);

/// Whether the beam changed between the first half of the flats and the second, far more than from
/// one flat to the next. That shows that the scan lay between them.
bool has_two_halves(const Source& flats);

Source with_attributes(const Source& source, const Attributes& more);

}  // namespace lockstep::io
