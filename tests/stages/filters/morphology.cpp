#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void opened_and_closed(Backend& backend) {
  const Array line = array_of({1, 8}, {0, 5, 0, 0, 2, 3, 2, 0});
  EXPECT_THAT(applied(backend, "morphology", line), ElementsAre(0, 0, 0, 0, 2, 2, 2, 0));
  EXPECT_THAT(applied(backend, "morphology", line, {{"op", "dilate"}}),
              ElementsAre(5, 5, 5, 2, 3, 3, 3, 2));
}

const Registration morphology_suite(drawn("morphology", opened_and_closed));

}  // namespace
}  // namespace lockstep::test
