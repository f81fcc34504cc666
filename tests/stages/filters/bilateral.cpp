#include <cmath>

#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

void bilateral_of_two_pixels(Backend& backend) {
  const double side = std::exp(-2.0);  // The spatial weight at a distance of 1.
  const double other = side * std::exp(-0.5);
  const double part = other / (1 + 3 * side + other);
  EXPECT_THAT(applied(backend, "bilateral", array_of({1, 2}, {0, 1}),
                      {{"sigma", 0.5}, {"sigma_range", 1.0}}),
              near({part, 1 - part}, 1e-6));
}

const Registration bilateral_suite(drawn("bilateral", bilateral_of_two_pixels, with_nan));

}  // namespace
}  // namespace lockstep::test
