#pragma once

#include "core/stages/images/volumes.hpp"
#include "cpu_reference/operators/linear_operator.hpp"

namespace lockstep::cpu::operators {

/// A parallel view. The pixel that is (dx, dy) from pixel (width / 2, height / 2) falls on the
/// column shift + step_x dx + step_y dy, and is blurred by a triangle whose half width is `blur`.
template <class T>
struct ParallelView {
  Wide<T> step_x;
  Wide<T> step_y;
  Wide<T> shift;
  Wide<T> blur = 1;
};

/// Projection by the Fourier slice theorem, times `scale`: a view's spectrum is a line through the
/// slice's. The slice is divided by the gridding kernel's transform, padded and transformed, and
/// the kernel interpolates the lines from that grid. The adjoint spreads them onto it.
template <class T>
LinearOperator<T> fourier_slices(std::vector<ParallelView<T>> views, Index columns,
                                 const Volumes& slices, double scale, const Monitor& monitor);

}  // namespace lockstep::cpu::operators
