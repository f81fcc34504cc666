#pragma once

#include "core/stage/guest.hpp"

namespace lockstep::cpu {

/// The backend `cpu` (float32) or `cpu64` (float64). Either runs a call at any precision.
std::unique_ptr<GuestBackend> make_backend(Precision precision);

}  // namespace lockstep::cpu
