#include "tests/stages/images/small_image.hpp"

namespace lockstep::test {
namespace {

void rescaled(Backend& backend) {
  EXPECT_THAT(applied(backend, "rescale", array_of({4}, {2, 3, 6, inf})),
              ElementsAre(0, 0.25, 1, 1));
  EXPECT_THAT(applied(backend, "rescale", six(),
                      {{"low", 2.0}, {"high", 4.0}, {"to_low", 10.0}, {"to_high", 0.0}}),
              ElementsAre(10, 10, 5, 0, 0, 0));
}

const Registration rescale_suite(drawn("rescale", rescaled));

}  // namespace
}  // namespace lockstep::test
