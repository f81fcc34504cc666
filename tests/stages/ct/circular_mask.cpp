#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void blanks_corners(Backend& backend) {
  EXPECT_THAT(applied(backend, "circular_mask", array_of({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
                      {{"radius", 0.9}, {"value", -1.0}}),
              near({-1, 2, -1, 4, 5, 6, -1, 8, -1}, 0));
}

const Registration circular_mask_suite(drawn("circular_mask", blanks_corners));

}  // namespace
}  // namespace lockstep::test
