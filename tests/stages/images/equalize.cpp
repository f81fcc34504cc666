#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void equalised(Backend& backend) {
  EXPECT_THAT(applied(backend, "equalize", array_of({6}, {0, 0, 10, 20, 20, 200})),
              ElementsAre(0, 0, 0.25, 0.75, 0.75, 1));
}

const Registration equalize_suite(drawn("equalize", equalised));

}  // namespace
}  // namespace lockstep::test
