#pragma once

#include <span>

#include "core/stages/mri/trajectory.hpp"
#include "cpu_reference/operators/linear_operator.hpp"

namespace lockstep::cpu {

/// A trajectory's coordinates. Throws InputError unless they are in cycles per pixel.
Vector<double> coordinates_of(const Array& trajectory);

template <class T>
struct NonCartesian {
  using C = std::complex<T>;

  /// The sums of exp(-2 pi i k r) over each image, at its frame's points.
  static LinearOperator<C> nufft(Vector<double> points, const mri::Sampling& sampling,
                                 const Monitor& monitor);

  /// Convolves each image with its frame's kernel, which is given by its real DFT on the NUFFT's
  /// grid. That is its own adjoint.
  static LinearOperator<C> toeplitz(std::shared_ptr<const Vector<T>> kernels, const Volumes& images,
                                    mri::Frames frames, const Monitor& monitor);
};

}  // namespace lockstep::cpu
