#pragma once

#include <string>
#include <vector>

#include "core/pipeline/plan.hpp"

// Seeded cases for measuring the verdict's false alarms and misses.
namespace lockstep::calibration {

struct Case {
  std::string group;
  std::string label;
  Plan plan;
  bool has_reference = true;
};

/// A case, and a defect of the design's table that is planted in it.
struct TableCase {
  Case healthy;
  std::string defect;  ///< As reports name it.
  std::string
      fault;  ///< What the backend is to do wrong; empty if `defective` has the defect itself.
  Plan defective;
};

/// Case `number` is the same whatever the others are. Without `kernels`, it is a built-in stage.
Case healthy_case(std::uint64_t seed, Index number, bool kernels);

std::vector<TableCase> table_cases(std::uint64_t seed, Index round, bool kernels);

}  // namespace lockstep::calibration
