#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void thresholded(Backend& backend) {
  EXPECT_THAT(applied(backend, "threshold", array_of({4}, {1, 2, 3, nan}), {{"level", 2.0}}),
              ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(applied(backend, "threshold", array_of({4}, {1, 2, 3, nan}),
                      {{"level", 2.0}, {"keep", "below"}}),
              ElementsAre(1, 1, 0, 0));
}

const Registration threshold_suite(drawn("threshold", thresholded));

}  // namespace
}  // namespace lockstep::test
