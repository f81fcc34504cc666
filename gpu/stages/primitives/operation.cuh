#pragma once

#include "gpu/base/order.cuh"
#include "gpu/stages/primitives/operation.hpp"

namespace lockstep::gpu {

template <class T>
__device__ T apply(Operation op, T a, T b) {
  if (op == Operation::add) return a + b;
  if (op == Operation::subtract) return a - b;
  if (op == Operation::multiply) return a * b;
  if (op == Operation::divide) return a / b;
  if (isnan(a) || isnan(b)) return a + b;
  return (to_key(a) < to_key(b)) == (op == Operation::min) ? a : b;
}

/// What a sum, a least or a greatest starts from.
template <class T>
__device__ T identity(Operation op) {
  if (op == Operation::add) return 0;
  return op == Operation::min ? T{INFINITY} : -T{INFINITY};
}

}  // namespace lockstep::gpu
