#pragma once

#include <cstdint>

#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

/// A user's dense or sparse matrix, of floats or complex floats, as it came.
struct DeviceMatrix {
  Index rows;
  Index columns;
  const void* entries;
  DType type;
  int parts;         ///< 2 if the vectors, which are doubles, are complex.
  Index stored = 0;  ///< The number of entries of a sparse matrix, which also has these tables.
  const std::int32_t* indices = nullptr;
  const std::int64_t* row_starts = nullptr;
  const std::int64_t* column_starts = nullptr;

  /// Products with the `count` rows from `first` on. y has a value for each of those rows.
  void apply(const double* x, double* y, Index first, Index count) const;
  void adjoint(const double* y, double* x, Index first, Index count) const;

  void row_norms(double* norms) const;
  void column_norms(double* norms) const;

  /// Adds a sparse matrix to a dense matrix whose elements have the vectors' parts.
  void add_to_dense(double* dense) const;
};

/// Multiplies each row of `length` values by its factor.
void scale_rows(const double* in, Index rows, Index length, const double* factors, double* out);

namespace operators {

/// The product with some rows of a matrix.
inline LinearOperator<double> matrix(const DeviceMatrix& a, Range rows) {
  return {a.columns * a.parts, rows.size() * a.parts,
          [=](const double* x, double* y) { a.apply(x, y, rows.from, rows.size()); },
          [=](const double* y, double* x) { a.adjoint(y, x, rows.from, rows.size()); }};
}

/// Multiplies each of `count` elements of one or two parts by its real factor.
inline LinearOperator<double> diagonal(const double* factors, Index count, int parts) {
  const auto scale = [=](const double* in, double* out) {
    scale_rows(in, count, parts, factors, out);
  };
  return {count * parts, count * parts, scale, scale, true};
}

}  // namespace operators

}  // namespace lockstep::gpu
