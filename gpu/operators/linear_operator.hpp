#pragma once

#include <functional>

#include "gpu/array/vectors.hpp"

namespace lockstep::gpu {

/// A linear map between vectors of real numbers on the device, and its adjoint. A complex vector
/// holds the two parts of each element in turn. The arrays and FFT plans that an operator was made
/// from must outlive it.
template <class T>
struct LinearOperator {
  Index domain;  ///< How many real numbers `forward` takes.
  Index range;   ///< How many real numbers `forward` gives.
  std::function<void(const T* x, T* y)> forward;
  std::function<void(const T* y, T* x)> adjoint;
  bool in_place = false;  ///< Whether x and y may be the same vector.
};

namespace operators {

template <class T>
LinearOperator<T> adjoint_of(const LinearOperator<T>& a) {
  return {a.range, a.domain, a.adjoint, a.forward, a.in_place};
}

/// The product of the factors, so that the last is applied first. Throws std::invalid_argument if
/// their sizes do not match.
template <class T>
LinearOperator<T> compose(const std::vector<LinearOperator<T>>& factors);

/// [A; damping I], whose least-squares solution has Tikhonov's penalty.
template <class T>
LinearOperator<T> damped(const LinearOperator<T>& a, double damping);

/// Applies `a` to each of `copies` vectors that lie end to end.
template <class T>
LinearOperator<T> block_diagonal(const LinearOperator<T>& a, Index copies);

}  // namespace operators

}  // namespace lockstep::gpu
