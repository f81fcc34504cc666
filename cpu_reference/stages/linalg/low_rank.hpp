// What the stages share that decompose their input.

#pragma once

#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

inline linalg::MatrixShape matrix_shape(const HostTask& task) {
  return linalg::matrix_of(task.input().spec(), task.parameters());
}

/// Calls `f` with the input's entries, in at least double.
template <class F>
void with_matrix(const HostTask& task, F f) {
  with_wide_element(task, is_complex(task.input().spec().dtype),
                    [&]<class E>(E) { f(load<E>(task, "input")); });
}

/// Decomposes a matrix that has the input's shape.
template <class E>
Svd<E> exact_svd(const HostTask& task, Vector<E> entries) {
  const linalg::MatrixShape shape = matrix_shape(task);
  return {{shape.rows, shape.columns, std::move(entries)}, task.monitor};
}

/// Decomposes such a matrix within some random directions, refined by `passes` power iterations.
template <class E>
Svd<E> sketched_svd(const HostTask& task, Vector<E> entries, Index directions, Index passes) {
  const linalg::MatrixShape shape = matrix_shape(task);
  const linalg::MatrixShape start{shape.shorter(), std::min(directions, shape.shorter())};
  const std::vector<double> draws = linalg::random_matrix(start, task.parameters());
  return {{shape.rows, shape.columns, std::move(entries)},
          {start.rows, start.columns, {draws.begin(), draws.end()}},
          passes,
          task.monitor};
}

/// Writes the leading values, their vectors and their product.
template <class E>
void store_factors(HostTask& task, const Svd<E>& svd) {
  const Index rank = task.output("values").size();
  store(task, "values", Vector<Real<E>>(svd.values().begin(), svd.values().begin() + rank));
  auto [left, right] = svd.factors(rank);
  store(task, "left", left.values);
  store(task, "right", right.values);
  for (Index i = 0; i < std::ssize(right.values); ++i)
    right.values[i] *= svd.values()[i / right.columns];
  store(task, "output", left.times(right, task.monitor).values);
}

}  // namespace lockstep::cpu
