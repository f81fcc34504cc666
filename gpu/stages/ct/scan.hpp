#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Projections on the device.
struct Scan {
  const float* values;
  Index views;
  Index rows;
  Index columns;
};

}  // namespace lockstep::gpu
