#include "tests/stages/images/small_image.hpp"

namespace lockstep::test {
namespace {

void binned(Backend& backend) {
  EXPECT_THAT(applied(backend, "bin", six()), ElementsAre(3));
  EXPECT_THAT(applied(backend, "bin", six(), {{"op", "sum"}}), ElementsAre(12));
}

const Registration bin_suite(drawn("bin", binned));

}  // namespace
}  // namespace lockstep::test
