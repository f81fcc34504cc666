#pragma once

#include "core/stage/backend.hpp"

namespace lockstep {

/// Runs a call on a backend. A stage that only picks or compares integers of 32 or 64 bits is run
/// in float64, which holds them exactly up to 2^53. Larger integers are replaced by their ranks if
/// the stage depends only on their order; otherwise this throws InputError.
CallResult run_call(Backend& backend, const Call& call, const Handles& inputs,
                    const Monitor& monitor);

/// Runs the call and fetches its outputs.
HostResult run_and_fetch(Backend& backend, const Call& call, const Handles& inputs,
                         const Monitor& monitor);

/// Sends the inputs, runs the call and fetches its outputs.
HostResult run_on(Backend& backend, const Call& call, const Arrays& inputs, const Monitor& monitor);

}  // namespace lockstep
