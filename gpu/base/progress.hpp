#pragma once

#include <functional>

#include "core/base/index.hpp"

namespace lockstep::gpu {

/// Splits a long kernel into launches of about a second, and reports between them.
struct LaunchProgress {
  Index work = 1;  ///< The operations for each element.
  std::function<void(Index done, Index total)> report;
};

}  // namespace lockstep::gpu
