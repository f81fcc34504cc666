#include <cmath>

#include <fmt/ranges.h>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void measures_from_a_point(Backend& backend) {
  const ArraySpec spec{.axes = {{"z", 4, 0.75}, {"y", 5, 0.25}, {"x", 6, 0.25}}};
  const Array expected = array_from(
      spec, [](Index i) { return std::hypot(3 * (i / 30 - 1), i / 6 % 5 - 3, i % 6 - 2); });
  EXPECT_THAT(applied(backend, "distance", expected), near(values_of(expected), 1e-5));
}

std::vector<Case> long_runs() {
  std::vector<Case> cases;
  for (const Shape& shape : {Shape{2, 1, 5003}, {2, 4097, 3}, {1100, 2, 5}, {3, 64, 96}}) {
    for (const Index dimensions : {2, 3}) {
      const Array mask = array_from(image_spec(shape, DType::uint8),
                                    [](Index i) { return i % 3001 == 63 || i == 96 ? 0 : 1; });
      cases.push_back({fmt::format("long runs in {}, {}-D", fmt::join(shape, " x "), dimensions),
                       {{"input", mask}},
                       {{"dimensions", dimensions}}});
    }
  }
  return cases;
}

const Registration distance_suite(drawn("distance", measures_from_a_point, long_runs));

}  // namespace
}  // namespace lockstep::test
