#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void two_sets(Backend& backend) {
  const Array images({DType::complex64, {{"map", 2}, {"y", 1}, {"x", 2}}, {}},
                     array_of({8}, {0, 3, 0, 0, 4, 0, 0, -2}).memory());
  EXPECT_THAT(values_of(parts_of(apply_stage(backend, "combine_maps", images))),
              near({0, 5, 2, 0}, 1e-6));
}

const Registration combine_maps_suite(drawn("combine_maps", two_sets));

}  // namespace
}  // namespace lockstep::test
