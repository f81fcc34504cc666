#include "tests/stages/images/small_image.hpp"

namespace lockstep::test {
namespace {

void turned(Backend& backend) {
  EXPECT_THAT(applied(backend, "affine", array_of({2, 2}, {1, 2, 3, 4}), {{"degrees", 90.0}}),
              near({2, 4, 1, 3}, 1e-6));
  EXPECT_THAT(applied(backend, "affine", six(), {{"shift_x", 0.5}}),
              ElementsAre(0.5, 1.5, 2.5, 2, 4.5, 5.5));
}

const Registration affine_suite(drawn("affine", turned));

}  // namespace
}  // namespace lockstep::test
