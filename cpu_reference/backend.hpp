#pragma once

#include "core/stage/backend.hpp"

namespace lockstep::cpu {

/// The backend `cpu` (float32) or `cpu64` (float64). Either runs a call at any precision.
std::unique_ptr<Backend> make_backend(Precision precision);

}  // namespace lockstep::cpu
