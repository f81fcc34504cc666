#include "tests/stages/images/small_image.hpp"

namespace lockstep::test {
namespace {

void flipped(Backend& backend) {
  EXPECT_THAT(applied(backend, "flip", six(), {{"axis", "y"}}), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(applied(backend, "flip", array_of({2}, {1, 2, 3, 4}, DType::complex128)),
              ElementsAre(3, 4, 1, 2));
  EXPECT_THAT(applied(backend, "flip", array_of({3}, {1, 2, 3}, DType::uint8)),
              ElementsAre(3, 2, 1));
}

const Registration flip_suite(drawn("flip", flipped));

}  // namespace
}  // namespace lockstep::test
