#pragma once

#include <algorithm>

#include "core/array/dtype.hpp"
#include "core/stages/filters/border.hpp"

namespace lockstep::cpu {

using filters::Border;

/// The index in [0, n) whose value stands at position i; -1 for the constant border.
inline Index source_index(Index i, Index n, Border border) {
  if (i >= 0 && i < n) return i;
  const auto modulo = [i](Index period) { return (i % period + period) % period; };
  switch (border) {
    case Border::reflect:
      return std::min(modulo(2 * n), 2 * n - 1 - modulo(2 * n));
    case Border::mirror:
      return n == 1 ? 0 : std::min(modulo(2 * n - 2), 2 * n - 2 - modulo(2 * n - 2));
    case Border::nearest:
      return std::clamp<Index>(i, 0, n - 1);
    case Border::wrap:
      return modulo(n);
    case Border::constant:
      break;
  }
  return -1;
}

}  // namespace lockstep::cpu
