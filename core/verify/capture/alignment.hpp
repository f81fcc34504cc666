#pragma once

#include "core/verify/capture/flow.hpp"

namespace lockstep::capture {

/// For each step of the bad run that has one, the same step of the good run. Names, temporaries and
/// the number of launches may have changed, and threads and processes may have run in another
/// order.
std::map<const Step*, const Step*> align(const Flow& good, const Flow& bad);

/// For each buffer of the bad step that has one, the same buffer of the good step.
std::map<const Use*, const Use*> match_buffers(const Step& good, const Step& bad);

}  // namespace lockstep::capture
