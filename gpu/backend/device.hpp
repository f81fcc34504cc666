#pragma once

#include "core/base/system.hpp"

namespace lockstep::gpu {

struct Device {
  int architecture;  ///< 90 for sm_90.
  Environment environment;
};

/// Makes a GPU this thread's own and adds the toolkit's facts to what is known of it. Throws
/// Unavailable.
Device open_device(int ordinal, Environment environment);

}  // namespace lockstep::gpu
