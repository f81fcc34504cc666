#pragma once

#include "core/stages/ct/axis_probe.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

struct Blending {
  const ct::BlendTerm* terms;
  const Index* starts;  ///< Where each line's terms start, and then where the last ones end.
  Index lines;
  const double* half;  ///< A Gaussian's weights for offsets 0 to radius.
  Index radius;
  const ct::ColumnInterpolation*
      bridges;  ///< How to bridge each dead column; null if there are none.
};

void blend_lines(Scan scan, const Blending& blending, double* lines);
void sum_pairings(const double* lines, Index columns, const ct::Pairing* pairings, Index count,
                  ct::PairSums* sums);

}  // namespace lockstep::gpu
