#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {

template <class T>
struct PhaseCorrelation {
  /// Writes one frame, less its mean and windowed.
  static void window(const T* in, Complex<T>* out, Volumes shape);

  /// Writes the blurred spectrum of the phase correlation of two frames. Returns whether it is
  /// finite.
  static bool whiten(const Complex<T>* frame, const Complex<T>* reference, Complex<T>* out,
                     Volumes shape, double floor, double width);
};

}  // namespace lockstep::gpu
