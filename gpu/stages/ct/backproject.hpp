#pragma once

#include <array>

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

constexpr int views_per_batch = 16;

/// A view, and how far its detector coordinate moves from one pixel to the next.
struct ViewSlot {
  double step_x;
  double step_y;
  Index view;  ///< -1 for a slot that only fills a batch.
};

/// The kernel takes views sorted by quadrant, which says which way each diagonal of a pixel points.
inline int quadrant_of(const ViewSlot& slot) {
  return (slot.step_x + slot.step_y < 0 ? 1 : 0) + (slot.step_x - slot.step_y < 0 ? 2 : 0);
}

struct Backprojection {
  const ViewSlot* slots;
  std::array<int, 4> batches_through;  ///< How many batches there are up to each quadrant's end.
  double center;
  Index size;
};

/// Fills as many slices of the volume, from `first_row` on, as one launch should. Returns how many.
Index backproject_rows(Scan scan, const Backprojection& geometry, Index first_row, float* volume,
                       Tally* not_finite);

}  // namespace lockstep::gpu
