#include "core/array/sparse.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep {
namespace {

/// Adds each value to the element of `sums` at its offset. A negative offset skips the value.
void add_at(const Array& values, const std::vector<Index>& places, Array& sums) {
  const Index parts = is_complex(values.spec().dtype) ? 2 : 1;
  with_type(values.spec().dtype, [&]<class T>(T) {
    const auto in = values.values<T>();
    const auto out = sums.writable<T>();
    for (Index i = 0; i < std::ssize(in); ++i) {
      if (places[i / parts] < 0) continue;
      T& sum = out[places[i / parts] * parts + i % parts];
      if constexpr (std::is_integral_v<T>) {
        __builtin_add_overflow(sum, in[i], &sum);
      } else {
        sum = sum == 0 ? in[i] : sum + in[i];  // A zero keeps its sign.
      }
    }
  });
}

}  // namespace

Array densify(const SparseMatrix& matrix, const Box& box) {
  Array dense(crop(matrix.spec, box));
  std::vector<Index> places(matrix.rows.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Index y = matrix.rows[i] - box[0].from;
    const Index x = matrix.columns[i] - box[1].from;
    places[i] =
        y < 0 || y >= box[0].size() || x < 0 || x >= box[1].size() ? -1 : y * box[1].size() + x;
  }
  add_at(matrix.values, places, dense);
  return dense;
}

SparseMatrix by_columns(const SparseMatrix& matrix) {
  std::vector<Index> order(matrix.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](Index i) { return std::pair(matrix.columns[i], matrix.rows[i]); });
  SparseMatrix sorted{matrix.spec};
  std::vector<Index> places(order.size());
  for (const Index i : order) {
    if (sorted.rows.empty() || sorted.rows.back() != matrix.rows[i] ||
        sorted.columns.back() != matrix.columns[i]) {
      sorted.rows.push_back(matrix.rows[i]);
      sorted.columns.push_back(matrix.columns[i]);
    }
    places[i] = std::ssize(sorted.rows) - 1;
  }
  sorted.values = Array({matrix.spec.dtype, {{"entry", std::ssize(sorted.rows)}}, {}});
  add_at(matrix.values, places, sorted.values);
  return sorted;
}

}  // namespace lockstep
