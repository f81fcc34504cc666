#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

struct ViewLine {
  Index line;   ///< An index among the scan's views x rows lines.
  double turn;  ///< The angle from the direction that is wanted to this view's.
};

/// A detector row in some direction is interpolated or extrapolated from two of these views.
struct ProfileSource {
  ViewLine nearest;
  ViewLine next;
  ViewLine spare;
};

struct CenterSearch {
  const ProfileSource* sources;  ///< Each profile is followed by the one opposite.
  Index profiles;
  const double* smoothing;  ///< Weights for offsets 0 to radius.
  int radius;
  Index first_doubled;  ///< Twice the first candidate.
  Index candidates;
};

void search_center(Scan scan, CenterSearch search, float* cost, float* center, Tally* at_edge,
                   Tally* weak, Tally* odd_views);

void choose_center(const float* cost, CenterSearch search, float* center, Tally* at_edge,
                   Tally* weak);

}  // namespace lockstep::gpu
