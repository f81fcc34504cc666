#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void peak_on_a_slope(Backend& backend) {
  EXPECT_THAT(
      applied(backend, "top_hat", array_of({1, 7}, {1, 1, 2, 9, 3, 3, 3}), {{"size", Index{3}}}),
      ElementsAre(0, 0, 0, 6, 0, 0, 0));
}

const Registration top_hat_suite(drawn("top_hat", peak_on_a_slope));

}  // namespace
}  // namespace lockstep::test
