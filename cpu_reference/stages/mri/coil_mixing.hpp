#pragma once

#include "core/stages/mri/coil_mixing.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// The sum of v v' over the vectors v of coils.
template <class T>
Matrix<std::complex<Wide<T>>> coil_products(const std::complex<T>* values,
                                            const primitives::AxisLines& lines,
                                            const Monitor& monitor) {
  using W = std::complex<Wide<T>>;
  const Index coils = lines.length;
  Matrix<W> sums{coils, coils};
  parallel_for(coils * coils, monitor, [&](Index pair) {
    const Index a = pair / coils;
    const Index b = pair % coils;
    if (b > a) return;
    W sum;
    for (Index first = 0; first < lines.outer * coils; first += coils) {
      for (Index i = 0; i < lines.inner; ++i)
        sum += W(values[(first + a) * lines.inner + i]) *
               std::conj(W(values[(first + b) * lines.inner + i]));
    }
    sums.row(b)[a] = std::conj(sum);
    sums.row(a)[b] = sum;
  });
  return sums;
}

/// Multiplies each vector of coils by the matrix. `out` must be zeros.
template <class T>
void mix_coils(const std::complex<T>* values, const primitives::AxisLines& lines,
               const Matrix<std::complex<Wide<T>>>& matrix, std::complex<T>* out,
               const Monitor& monitor) {
  parallel_for(lines.outer * matrix.rows, monitor, [&](Index line) {
    for (Index coil = 0; coil < lines.length; ++coil) {
      const std::complex<T> factor(matrix.row(line % matrix.rows)[coil]);
      const std::complex<T>* from =
          values + (line / matrix.rows * lines.length + coil) * lines.inner;
      for (Index i = 0; i < lines.inner; ++i) out[line * lines.inner + i] += factor * from[i];
    }
  });
}

}  // namespace lockstep::cpu
