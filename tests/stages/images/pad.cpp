#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void padded(Backend& backend) {
  EXPECT_THAT(applied(backend, "pad", array_of({1, 2}, {1, 2}, DType::int16),
                      {{"width", Index{1}}, {"border", "constant"}}),
              ElementsAre(0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0));
}

const Registration pad_suite(drawn("pad", padded));

}  // namespace
}  // namespace lockstep::test
