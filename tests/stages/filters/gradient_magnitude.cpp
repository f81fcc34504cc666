#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void slope_of_a_plane(Backend& backend) {
  const Array plane = array_of({3, 3}, {0, 3, 6, 4, 7, 10, 8, 11, 14});
  EXPECT_EQ(apply_stage(backend, "gradient_magnitude", plane).at(4), 8 * 5);
  for (const double level : {1.0 / 3, 0.7, 1.9e-5})
    EXPECT_EQ(applied(backend, "gradient_magnitude", array_of({1, 1, 1}, {level}),
                      {{"dimensions", Index{3}}})[0],
              0);
}

const Registration gradient_magnitude_suite(drawn("gradient_magnitude", slope_of_a_plane));

}  // namespace
}  // namespace lockstep::test
