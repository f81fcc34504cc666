#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {

/// Each function takes a batch of frames.
template <class T>
struct PhaseCorrelation {
  /// Writes the frames, less their means and windowed.
  static void window(const T* in, Complex<T>* out, Volumes shape);

  /// Writes the blurred spectra of the phase correlations, which are NaN if a frame is not finite.
  /// The references lie `reference_stride` values apart.
  static void whiten(const Complex<T>* frames, const Complex<T>* references, Index reference_stride,
                     Complex<T>* out, Volumes shape, double floor, double width);

  /// Writes each surface's place of its greatest real part, along each of its axes in order and
  /// refined by a Gaussian's fit. It is NaN for a surface that is not finite.
  static void locate_peaks(const Complex<T>* surfaces, Volumes shape, double* places);
};

}  // namespace lockstep::gpu
