#include <cmath>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void point_beside_the_middle(Backend& backend) {
  const double third = 1 / std::sqrt(3.0);
  EXPECT_THAT(applied(backend, "centred_fft", array_of({1, 3}, {0, 0, 1})),
              near({-third / 2, 0.5, third, 0, -third / 2, -0.5}, 1e-6));
}

const Registration centred_fft_suite(drawn("centred_fft", point_beside_the_middle));

}  // namespace
}  // namespace lockstep::test
