#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

struct StripOfRow {
  Index first;  ///< The offset from the start of a view.
  Index step;
  Index count;
};

void average_strips(Scan scan, const StripOfRow* strips, Index count, double* means);
void subtract_from_views(Scan scan, const float* levels, float* out);

}  // namespace lockstep::gpu
