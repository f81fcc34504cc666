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

/// An ordinary float32 kernel, and its versions with a defect, by the defect's name.
struct PracticeCase {
  Case healthy;
  std::vector<std::pair<std::string, Plan>> defects;
};

/// Without `kernels`, they are plugins on smaller arrays.
std::vector<PracticeCase> practice_cases(std::uint64_t seed, Index round, bool kernels);

/// Draws a healthy case, which does not depend on any other. Without `kernels`, it is always a
/// built-in stage.
Case healthy_case(std::uint64_t seed, Index number, bool kernels);

std::vector<DefectCase> defect_cases(std::uint64_t seed, Index round, bool kernels);

}  // namespace lockstep::calibration
