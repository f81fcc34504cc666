#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void cast_to_bytes(Backend& backend) {
  EXPECT_THAT(applied(backend, "cast", array_of({7}, {0.5, 1.5, 2.51, -3, 300, nan, inf}),
                      {{"type", "uint8"}}),
              ElementsAre(0, 2, 3, 0, 255, 0, 255));
}

const Registration cast_suite(drawn("cast", cast_to_bytes));

}  // namespace
}  // namespace lockstep::test
