#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

struct ConeWeights {
  const double* turns;  ///< Each view's angle from the start of a short scan; null in a full one.
  double arc;
  double taper;
  double overlap;  ///< The columns from an offset detector's nearer edge to the axis, or 0.
  double center;
  double center_row;
  double column_slope;  ///< A pixel over the detector's distance.
  double row_slope;
  Index before;
  Index columns;  ///< The columns of the result, of which `before` precede the scan.
  bool curved;    ///< `column_slope` is then the angle between columns.
};

void weigh_rays(Scan scan, ConeWeights weights, float* out, Tally* not_finite);

}  // namespace lockstep::gpu
