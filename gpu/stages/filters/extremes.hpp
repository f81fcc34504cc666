#pragma once

#include "gpu/base/progress.hpp"
#include "gpu/stage/chosen_input.hpp"
#include "gpu/stages/filters/images.hpp"

namespace lockstep::gpu {

/// The least value around each pixel, or with `greatest` the greatest, in IEEE 754 total order.
template <class T>
struct WindowExtremes {
  Images images;
  int radius;
  bool greatest;

  /// `out` must not be the input.
  void in_box(ChosenInput<T> in, T* out) const;
  void in_ball(const T* in, T* out, const LaunchProgress& progress) const;
};

}  // namespace lockstep::gpu
