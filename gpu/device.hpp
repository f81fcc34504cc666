#pragma once

#include "core/system.hpp"

namespace lockstep::gpu {

/// Makes a GPU this thread's own and describes it. Throws Unavailable, with the remedy, if our
/// kernels cannot run on it.
Environment open_device(int ordinal);

}  // namespace lockstep::gpu
