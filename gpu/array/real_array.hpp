#pragma once

#include "core/array/dtype.hpp"

namespace lockstep::gpu {

/// An array on the device, of any real type.
struct RealArray {
  const void* data;
  DType type;
  Index count;
};

}  // namespace lockstep::gpu
