#pragma once

#include "gpu/base/launch.cuh"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

__device__ inline float value_at(const Scan& scan, Index view, Index row, Index column) {
  return zero_unless_finite(scan.values[(view * scan.rows + row) * scan.columns + column]);
}

}  // namespace lockstep::gpu
