#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

/// Sums each detector pixel's values over the views, and the magnitudes of their steps.
void measure_columns(Scan scan, double* sums, double* steps);

/// Each pixel's measures for ct::plan_rings. `views` lists the views in order of angle.
void measure_sectors(Scan scan, const Index* views, Index sectors, double* measures);

struct ColumnRepair {
  Index left;
  Index right;
  double weight;
  double left_offset;
  double right_offset;
};

void repair_columns(Scan scan, const ColumnRepair* repairs, float* out);

/// Subtracts the stripes from the scan, given the sums of measure_columns and half a Gaussian.
void level_columns(Scan scan, const double* sums, const double* half, Index radius, float* out);

}  // namespace lockstep::gpu
