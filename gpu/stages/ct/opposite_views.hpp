#pragma once

#include "gpu/stages/ct/find_center.hpp"

namespace lockstep::gpu {

/// A view, and its opposite, which lies `fraction` of the way from view `first` to view `second`.
/// `first` is -1 if there is no opposite.
struct OppositeView {
  Index view;
  Index first;
  Index second;
  double fraction;
};

void stitch_views(Scan scan, const OppositeView* pairs, Index count, double center, float* out);

/// The cost of each candidate centre. `pairs` has 2 columns - 1 entries for each of `count` views.
void match_rays(Scan scan, Index row, const OppositeView* pairs, Index count,
                const CenterSearch& search, float* cost);

}  // namespace lockstep::gpu
