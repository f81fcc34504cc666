#include <cmath>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void turns_a_plane(Backend& backend) {
  const Array columns =
      array_from(scan_spec({10, 20}, 21, 31), [](Index i) { return static_cast<double>(i % 31); });
  const Array turned = apply_stage(backend, "align_axis", columns,
                                   {{"center", 12.0}, {"tilt", 30.0}, {"sense", -1.0}});
  EXPECT_NEAR(turned.at(14 * 31 + 16), 12 + 4 * std::sqrt(0.75) + 4 * 0.5, 1e-5);
  EXPECT_NEAR(turned.spec().attributes[attribute::angles].at(1), -std::numbers::pi / 9, 1e-12);
}

const Registration align_axis_suite(drawn("align_axis", turns_a_plane));

}  // namespace
}  // namespace lockstep::test
