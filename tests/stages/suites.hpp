#pragma once

#include <string>
#include <vector>

#include "tests/support/harness.hpp"

namespace lockstep::test {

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

std::vector<Suite> preparation_suites();
std::vector<Suite> reconstruction_suites();
std::vector<Suite> filter_suites();
std::vector<Suite> image_suites();
std::vector<Suite> segmentation_suites();
std::vector<Suite> restoration_suites();
std::vector<Suite> matrix_suites();
std::vector<Suite> mri_suites();
std::vector<Suite> primitive_suites();

/// Some of the self-test's, and any further ones.
std::vector<Case> drawn_cases(const std::string& kind, std::vector<Case> (*further)() = nullptr);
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
