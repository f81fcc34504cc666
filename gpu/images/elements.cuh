#pragma once

#include "gpu/images/kernels.hpp"

namespace lockstep::gpu {

/// Every thread takes the same branch, so one kernel serves all types.
__device__ inline double value_at(const Elements& array, Index i) {
  return with_type(array.type, [&](auto zero) {
    return static_cast<double>(static_cast<const decltype(zero)*>(array.data)[i]);
  });
}

}  // namespace lockstep::gpu
