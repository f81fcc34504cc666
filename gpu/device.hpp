#pragma once

#include "core/system.hpp"

namespace lockstep::gpu {

struct Device {
  int architecture;  ///< 90 for sm_90.
  Environment environment;
};

/// Makes a GPU this thread's own and describes it. Throws Unavailable, with the remedy, if our
/// kernels cannot run on it.
Device open_device(int ordinal);

}  // namespace lockstep::gpu
