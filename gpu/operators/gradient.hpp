#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

template <class E>
struct Differences {
  static void forward(const E* image, Volumes shape, E* field);
  static void adjoint(const E* field, Volumes shape, E* image);
};

namespace operators {

/// The forward differences of real or complex volumes along x, then y, then z; 0 at the far edges.
/// Solvers fuse the same differences into their own kernels, from gradient.cuh.
template <class E>
LinearOperator<Part<E>> gradient(const Volumes& shape) {
  using T = Part<E>;
  const Index count = shape.size() * (std::is_same_v<E, T> ? 1 : 2);
  const auto on_parts = [&](auto apply) {
    return [=](const T* in, T* out) {
      apply(reinterpret_cast<const E*>(in), shape, reinterpret_cast<E*>(out));
    };
  };
  return {count, shape.dimensions * count, on_parts(Differences<E>::forward),
          on_parts(Differences<E>::adjoint)};
}

}  // namespace operators

}  // namespace lockstep::gpu
