#pragma once

#include <cstdint>

namespace lockstep {

using Index = std::int64_t;

/// The indices from `from` up to but not including `to`.
struct Range {
  Index from = 0;
  Index to = 0;

  [[nodiscard]] Index size() const { return to - from; }
  bool operator==(const Range&) const = default;
};

}  // namespace lockstep
