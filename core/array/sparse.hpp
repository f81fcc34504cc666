#pragma once

#include <vector>

#include "core/array/array.hpp"

namespace lockstep {

/// A sparse matrix in coordinate (COO) form, in any order. Duplicate entries add up.
struct SparseMatrix {
  ArraySpec spec;
  std::vector<Index> rows;
  std::vector<Index> columns;
  Array values;  ///< One value for each entry, of the matrix's type.
};

Array densify(const SparseMatrix& matrix, const Box& box);

/// Sums duplicate entries, and sorts the entries by column and then by row.
SparseMatrix by_columns(const SparseMatrix& matrix);

}  // namespace lockstep
