#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

/// Writes those rows of `out`, which has the scan's shape.
void remove_stripes_by_sorting(Scan scan, Index first_row, Index rows, int size, float* out);

}  // namespace lockstep::gpu
