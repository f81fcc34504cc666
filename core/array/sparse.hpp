#pragma once

#include <vector>

#include "core/array/array.hpp"

namespace lockstep {

/// A matrix as its entries, in any order. Entries at one place add up.
struct SparseMatrix {
  ArraySpec spec;
  std::vector<Index> rows;
  std::vector<Index> columns;
  Array values;  ///< One for each entry, of the matrix's type.
};

Array densify(const SparseMatrix& matrix, const Box& box);

/// With one entry for each place, in the order of the columns and then the rows.
SparseMatrix by_columns(const SparseMatrix& matrix);

}  // namespace lockstep
