#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "core/stages/linalg/definitions.hpp"

namespace lockstep::linalg {
namespace {

/// The index at which each line's entries begin once they are sorted by line, followed by the
/// number of entries.
Array starts_of(const std::vector<Index>& lines, Index count, const char* axis) {
  Array array({DType::int64, {{axis, count + 1}}, {}});
  const auto starts = array.writable<std::int64_t>();
  for (const Index line : lines) ++starts[line + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return array;
}

}  // namespace

bool takes_sparse(const StageDeclaration& stage) {
  return !stage.reference_spec && find_named(stage.inputs, sparse_ports[0]) != nullptr;
}

Arrays sparse_parts(const SparseMatrix& matrix) {
  if (matrix.rows.empty()) return {};
  if (std::ranges::max(matrix.spec.shape()) > std::numeric_limits<std::int32_t>::max())
    throw InputError(describe(matrix.spec) + " has more rows or columns than int32 can number");
  const SparseMatrix sorted = by_columns(matrix);
  const Array values =
      is_integer(matrix.spec.dtype) ? convert(sorted.values, DType::float64) : sorted.values;
  const Index count = values.size();
  const Index bytes = size_of(values.spec().dtype);
  const std::vector<Axis> axes{{"order", 2}, {"entry", count}};
  Arrays parts{{"input", Array({values.spec().dtype, axes, {}})},
               {"indices", Array({DType::int32, axes, {}})},
               {"row_starts", starts_of(sorted.rows, matrix.spec.extent(0), "row_start")},
               {"column_starts", starts_of(sorted.columns, matrix.spec.extent(1), "column_start")}};
  const auto row_starts = parts["row_starts"].values<std::int64_t>();
  std::vector<Index> next(row_starts.begin(), row_starts.end());
  const auto indices = parts["indices"].writable<std::int32_t>();
  std::byte* entries = parts["input"].memory().bytes().data();
  for (Index i = 0; i < count; ++i) {
    const Index by_row = next[sorted.rows[i]]++;
    indices[by_row] = static_cast<std::int32_t>(sorted.columns[i]);
    indices[count + i] = static_cast<std::int32_t>(sorted.rows[i]);
    for (const Index place : {by_row, count + i})
      std::memcpy(entries + place * bytes, &values.memory().bytes()[i * bytes], bytes);
  }
  return parts;
}

MatrixShape system_of(const InputSpecs& inputs) {
  const ArraySpec& spec = inputs.at("input");
  if (spec.rank() != 2) throw InputError("it takes a matrix, but its input is " + describe(spec));
  const auto has = [&](const char* port) { return inputs.contains(port); };
  if (std::ranges::none_of(sparse_ports, has)) return {spec.extent(0), spec.extent(1)};
  const auto is_starts = [&](const char* port) {
    return inputs.at(port).dtype == DType::int64 && inputs.at(port).size() > 1;
  };
  if (!std::ranges::all_of(sparse_ports, has) || spec.extent(0) != 2 ||
      inputs.at("indices").dtype != DType::int32 || inputs.at("indices").shape() != spec.shape() ||
      !is_starts("row_starts") || !is_starts("column_starts"))
    refuse_sparse_parts();
  return {inputs.at("row_starts").size() - 1, inputs.at("column_starts").size() - 1};
}

void refuse_sparse_parts() {
  throw InputError(
      "the parts of its sparse matrix do not fit together; give the matrix as one .mtx or .mat "
      "file");
}

}  // namespace lockstep::linalg
