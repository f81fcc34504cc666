#pragma once

#include "gpu/array/real_array.hpp"

namespace lockstep::gpu {

/// An element as a double. Every thread takes the same branch, so one kernel serves all types.
__host__ __device__ inline double value_at(const RealArray& array, Index i) {
  return with_type(array.type, [&](auto zero) {
    return static_cast<double>(static_cast<const decltype(zero)*>(array.data)[i]);
  });
}

}  // namespace lockstep::gpu
