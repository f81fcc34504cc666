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

  /// With `normal`, the operator is from one of the functions below, and `remainder` holds A'r.
  static void step(Task& task, const LinearOperator<T>& a, double penalty, bool normal = false);

  /// The operator for the normal equations, whose right-hand side is A'b. Its `forward` is A'A, and
  /// its `adjoint` is the identity.
  static LinearOperator<T> normal_equations(const LinearOperator<T>& a);

  /// Makes that operator from one whose `forward` is A'A already.
  static LinearOperator<T> from_normal_operator(LinearOperator<T> normal);
};

}  // namespace lockstep::gpu
