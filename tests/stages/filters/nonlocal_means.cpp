#include <cmath>

#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

void means_of_two_pixels(Backend& backend) {
  const double other = std::exp(-(1 - 2 * 0.25) / 0.25);
  const double part = other / (2 + other);
  EXPECT_THAT(
      applied(backend, "nonlocal_means", array_of({1, 2}, {0, 1}),
              {{"noise", 0.5}, {"strength", 1.0}, {"patch", Index{1}}, {"window", Index{3}}}),
      near({part, 1 - part}, 1e-6));
}

const Registration nonlocal_means_suite(drawn("nonlocal_means", means_of_two_pixels, with_nan));

}  // namespace
}  // namespace lockstep::test
