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

/// A healthy case, and one of the defects of docs/verdict.md that is planted in it.
struct DefectCase {
  Case healthy;
  std::string defect;  ///< The defect's name in the printed table.
  std::string fault;   ///< What the backend is to do wrong; empty if `defective` has the defect.
  Plan defective;
};

/// Draws a healthy case, which does not depend on any other. Without `kernels`, it is always a
/// built-in stage.
Case healthy_case(std::uint64_t seed, Index number, bool kernels);

std::vector<DefectCase> defect_cases(std::uint64_t seed, Index round, bool kernels);

}  // namespace lockstep::calibration
