#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/vectors.hpp"

namespace lockstep::gpu {

/// Total-variation denoising, of real or complex elements. A field holds its x, y and z parts in
/// turn.
template <class E>
struct Variation {
  Volumes shape;
  const E* image;
  double weight;

  /// out = image - weight D'field
  void smooth(const E* field, E* out) const;

  /// Step k, from the fields `dual` and `ahead` to their next values, which may be in their places.
  void step(Index k, const E* dual, const E* ahead, E* next_dual, E* next_ahead) const;

  /// ||D'(before - after)||^2 and ||D'after||^2
  [[nodiscard]] DeviceBuffer<Totals> change(const E* before, const E* after) const;
};

}  // namespace lockstep::gpu
