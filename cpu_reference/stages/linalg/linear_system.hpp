#pragma once

#include "cpu_reference/operators/matrix.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// Calls `f` with the matrix A and the right-hand side b of A x = b, in at least double.
template <class F>
void with_system(const HostTask& task, F f) {
  with_wide_element(task, is_complex(task.outputs[0].spec().dtype), [&]<class E>(E) {
    f(SystemMatrix<E>(task.inputs, task.monitor), load<E>(task, "rhs"));
  });
}

/// Gives the port "solution" as the output, and ||b - A x|| as the misfit.
inline void finish_system(HostTask& task) {
  with_system(task, [&]<class E>(const SystemMatrix<E>& matrix, const Vector<E>& rhs) {
    pass_on(task, "solution", "output");
    const Vector<E> fitted = operators::matrix(matrix).forward(load<E>(task, "solution"));
    store_number(task, "misfit", std::sqrt(squared_norm(add(rhs, -1, fitted))));
  });
}

}  // namespace lockstep::cpu
