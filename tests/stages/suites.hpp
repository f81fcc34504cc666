#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "tests/support/harness.hpp"

// Each stage has its suite in FAMILY/KIND.cpp, and driver_test.cpp runs them all on every backend.
namespace lockstep::test {

using testing::ElementsAre;

/// Inputs on which every backend must agree with the reference.
struct Case {
  std::string label;
  Arrays inputs;
  ParameterValues parameters;
};

/// A check against something that is not ours: a worked or analytic answer, or another tool's.
struct KnownAnswer {
  std::string label;
  void (*check)(Backend&);
};

struct Suite {
  std::string name;  ///< The stage's kind.
  std::function<std::vector<Case>()> cases;
  std::vector<KnownAnswer> answers;
};

/// A constant of this type adds its suite to those that the driver runs.
struct Registration {
  explicit Registration(Suite suite);
};

/// The suite of a stage. Throws std::out_of_range if it has none.
const Suite& suite_of(const std::string& kind);

/// Eight of the self-test's random examples of a stage, followed by any `further` cases.
std::vector<Case> drawn_cases(const std::string& kind, std::vector<Case> (*further)() = nullptr);
/// A suite of drawn_cases and one known answer.
Suite drawn(const std::string& kind, void (*answer)(Backend&),
            std::vector<Case> (*further)() = nullptr);

/// The values of a stage's first output.
std::vector<double> applied(Backend& backend, const std::string& kind, const Array& input,
                            const ParameterValues& parameters = {});

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

inline auto near(const std::vector<double>& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

}  // namespace lockstep::test
