#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/array/vectors.hpp"

namespace lockstep::gpu {

/// Total-variation denoising of real or complex elements, by the fast gradient projection of Beck
/// and Teboulle (2009): FISTA on the dual field, with a step's passes fused. D is the gradient, and
/// a field holds its x, y and z parts in turn.
template <class E>
struct TotalVariation {
  Volumes shape;
  const E* image;
  double weight;

  /// out = image - weight D'field. `out` may be the image.
  void smooth(const E* field, E* out) const;

  /// Step k, from the fields `dual` and `extrapolated` to their next values, which may overwrite
  /// them.
  void step(Index k, const E* dual, const E* extrapolated, E* next_dual,
            E* next_extrapolated) const;

  /// The same into other fields. It gives ||D'(next_dual - dual)||^2 and ||D'next_dual||^2.
  [[nodiscard]] DeviceBuffer<Totals> measured_step(Index k, const E* dual, const E* extrapolated,
                                                   E* next_dual, E* next_extrapolated) const;
};

}  // namespace lockstep::gpu
