#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void otsu_level(Backend& backend) {
  EXPECT_THAT(
      applied(backend, "otsu", array_of({7}, {0, 1.5, 2.5, 8, 9, 10, nan}), {{"bins", Index{10}}}),
      ElementsAre(3));
  EXPECT_THAT(applied(backend, "otsu", array_of({4}, {3, 5, 40, 41}, DType::uint8)),
              ElementsAre(5.5));
  EXPECT_THAT(applied(backend, "otsu", array_of({2}, {7, 7})), ElementsAre(7));
}

const Registration otsu_suite(drawn("otsu", otsu_level));

}  // namespace
}  // namespace lockstep::test
