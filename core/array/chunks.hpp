#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/array/array.hpp"

namespace lockstep {

/// A run of consecutive elements of an array of any type, as doubles, that fits in the CPU's cache.
class Chunk {
 public:
  static constexpr Index capacity = 4096;

  Chunk(const Array& array, Range run) {
    array.read(run.from, std::span(values_).first(run.size()));
  }
  double operator[](Index i) const { return values_[i]; }

 private:
  std::array<double, capacity> values_;
};

/// Calls `visit` with each chunk's range, on all cores, and returns its results in order.
template <class Visit>
auto map_chunks(Index size, Visit visit) {
  std::vector<decltype(visit(Range{}))> results((size + Chunk::capacity - 1) / Chunk::capacity);
#pragma omp parallel for if (results.size() > 4)
  for (Index i = 0; i < std::ssize(results); ++i) {
    results[i] = visit(Range{i * Chunk::capacity, std::min(size, (i + 1) * Chunk::capacity)});
  }
  return results;
}

template <class Visit>
void for_each_chunk(Index size, Visit visit) {
  map_chunks(size, [&](Range run) {
    visit(run);
    return 0;
  });
}

}  // namespace lockstep
