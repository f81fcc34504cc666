#pragma once

#include <cstdint>

#include "gpu/vectors.hpp"

// Vectors and dense matrices here are doubles, with one or two parts to an element.
namespace lockstep::gpu {

void negate_imaginary(double* values, Index count);

void scale_rows(const double* in, Index rows, Index length, const double* factors, double* out);

/// With R the upper triangle of a column-major matrix, the lower triangle of -[0 R'; R 0].
void pair_triangle(const double* in, Index rows, Index side, int parts, double* out);

/// The first half of each of that matrix's first `side` eigenvectors, times sqrt(2).
void unpair_vectors(const double* in, Index side, int parts, double* out);

/// out = given, or guess where that is NaN.
void fill_missing(const double* given, const double* guess, Index count, int parts, double* out);
Index count_known(const double* given, Index count, int parts);
Index count_blank_lines(const double* given, Index rows, Index columns, int parts);

/// out = factors a / b, or 0 where b is. With no factors, they are 1.
void divide_safely(const double* factors, const double* a, const double* b, Index count,
                   double* out);

void fill_constant(double* out, Index count, double value);
void fill_diagonal(double* square, Index side, int parts, double value);

/// Of the known entries: each row's geometric mean beside zeros (NaN with none), and then each
/// column's root mean square.
void line_sizes(const double* given, Index rows, Index columns, int parts, double* sizes);

/// The mean of the known entries of each column, or 0 with none.
void column_means(const double* given, Index rows, Index columns, int parts, double* means);
void add_to_rows(double* values, Index rows, Index length, double factor, const double* row);

/// Multiplies or divides by the factors of the rows and then of the columns.
void scale_lines(double* values, Index rows, Index columns, int parts, const double* factors,
                 bool undo);

/// Replaces A x by (b - A x) / norms^2. Gives the sum of |b - A x|^2 / norms^2.
double weigh_remainders(double* product, const double* rhs, const double* norms, Index count,
                        int parts);

/// A user's dense or sparse matrix, of floats or complex floats, as it came.
struct SystemMatrix {
  Index rows;
  Index columns;
  const void* entries;
  DType type;
  int parts;         ///< Of the vectors.
  Index stored = 0;  ///< These are for a sparse one.
  const std::int32_t* indices = nullptr;
  const std::int64_t* row_starts = nullptr;
  const std::int64_t* column_starts = nullptr;

  /// With the `count` rows from `first` on, which y has.
  void apply(const double* x, double* y, Index first, Index count) const;
  void adjoint(const double* y, double* x, Index first, Index count) const;

  void row_norms(double* norms) const;
  void column_norms(double* norms) const;

  /// Adds a sparse one to a dense matrix whose elements have the vectors' parts.
  void add_to_dense(double* dense) const;
};

}  // namespace lockstep::gpu
