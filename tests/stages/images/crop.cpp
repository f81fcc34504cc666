#include "tests/stages/images/small_image.hpp"

namespace lockstep::test {
namespace {

void cropped(Backend& backend) {
  EXPECT_THAT(applied(backend, "crop", six(), {{"select", "x=1:, y=1:2"}}), ElementsAre(5, 6));
}

const Registration crop_suite(drawn("crop", cropped));

}  // namespace
}  // namespace lockstep::test
