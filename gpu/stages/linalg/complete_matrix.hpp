#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// out = given, or guess where that is NaN.
void fill_missing(const double* given, const double* guess, Index count, int parts, double* out);

/// How many rows and columns have no known entry.
Index count_blank_lines(const double* given, Index rows, Index columns, int parts);

/// Writes the geometric mean of each row's known entries other than 0 (NaN if it has none), and
/// then the root mean square of each column's known entries.
void line_sizes(const double* given, Index rows, Index columns, int parts, double* sizes);

/// The mean of the known entries of each column, or 0 with none.
void column_means(const double* given, Index rows, Index columns, int parts, double* means);
void add_to_rows(double* values, Index rows, Index length, double factor, const double* row);

/// Multiplies or divides by the factors of the rows and then of the columns.
void scale_lines(double* values, Index rows, Index columns, int parts, const double* factors,
                 bool undo);

}  // namespace lockstep::gpu
