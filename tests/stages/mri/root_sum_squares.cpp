#include "tests/stages/mri/kspace.hpp"

namespace lockstep::test {
namespace {

void two_coils(Backend& backend) {
  EXPECT_THAT(applied(backend, "root_sum_squares",
                      kspace_of({{"coil", 2}, {"y", 1}, {"x", 1}}, {3, 4, 0, 12})),
              ElementsAre(13));
}

const Registration root_sum_squares_suite(drawn("root_sum_squares", two_coils));

}  // namespace
}  // namespace lockstep::test
