#pragma once

#include "core/base/monitor.hpp"
#include "core/report/view/plane.hpp"

namespace lockstep::view {

/// Up to 50 elements that are beyond their limits and lie apart, with the largest error first. The
/// error that is worst for its limit is often where all values are near 0, and nothing can be seen.
std::vector<Shape> bad_places(const Piece& result, const Piece& reference, const Limit& limit,
                              const Monitor& monitor);

}  // namespace lockstep::view
