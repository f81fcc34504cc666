#pragma once

#include "gpu/operators/linear_operator.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// Conjugate gradients for least squares (Hestenes and Stiefel 1952): from x = 0, it minimises
/// ||A x - b||^2 + penalty ||x||^2. Its state is the task's ports `solution`, `remainder` (the
/// residual b - A x), `gradient`, `direction`, `scale` and `gain`.
template <class T>
struct Cgls {
  /// Steps report the gradient's norm over its first value or, with `strict`, as the stage cgls
  /// defines its residual.
  static void start(Task& task, const LinearOperator<T>& a, const T* b, bool strict);

  /// With `normal`, the operator is from normal_equations, and `remainder` holds A'r.
  static void step(Task& task, const LinearOperator<T>& a, double penalty, bool normal = false);

  /// The operator for the normal equations, whose right-hand side is A'b: it applies A'A one way,
  /// and nothing the other.
  static LinearOperator<T> normal_equations(const LinearOperator<T>& a);
};

}  // namespace lockstep::gpu
