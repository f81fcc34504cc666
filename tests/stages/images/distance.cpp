#include <cmath>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void measures_from_a_point(Backend& backend) {
  const ArraySpec spec{.axes = {{"z", 4, 0.75}, {"y", 5, 0.25}, {"x", 6, 0.25}}};
  const Array expected = array_from(
      spec, [](Index i) { return std::hypot(3 * (i / 30 - 1), i / 6 % 5 - 3, i % 6 - 2); });
  EXPECT_THAT(applied(backend, "distance", expected), near(values_of(expected), 1e-5));
}

const Registration distance_suite(drawn("distance", measures_from_a_point));

}  // namespace
}  // namespace lockstep::test
