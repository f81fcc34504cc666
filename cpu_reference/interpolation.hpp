#pragma once

#include <utility>

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// A position's cell, and how far into it that lies. The fraction is rounded as a coordinate within
/// a tile is, which the verdict's envelope relies on (docs/verdict.md).
template <class T, class Cell = Index>
std::pair<Cell, T> cell_of(Wide<T> position) {
  constexpr Cell before = 16;
  const auto cell = static_cast<Cell>(position + before) - before;
  return {cell, static_cast<T>(position - static_cast<Wide<T>>(cell - before)) - before};
}

}  // namespace lockstep::cpu
