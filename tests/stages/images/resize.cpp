#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void resized(Backend& backend) {
  EXPECT_THAT(applied(backend, "resize", array_of({1, 2}, {0, 4}), {{"shape", "1x4"}}),
              ElementsAre(0, 1, 3, 4));
}

const Registration resize_suite(drawn("resize", resized));

}  // namespace
}  // namespace lockstep::test
