#pragma once

#include <optional>

#include "core/verify/compare/compare.hpp"

namespace lockstep::selftest {

struct Schedule {
  std::optional<double> duration;  ///< Seconds; without it, a fixed number of cases if time allows.
  std::uint64_t seed = 1;
};

struct Result {
  Report report;                ///< Each stage is reported by its worst case.
  std::optional<Plan> culprit;  ///< The case of the first stage that diverged.
};

/// Compares every built-in stage on seeded cases of awkward sizes.
Result run(const CompareOptions& options, const Schedule& schedule, const Monitor& monitor);

}  // namespace lockstep::selftest
