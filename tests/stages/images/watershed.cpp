#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void splits_at_deep_passes(Backend& backend) {
  const Array heights = array_of({1, 11}, {1, 5, 4.9, 5.1, 2, 6, 6, 0, 1, 1, 1});
  const auto found =
      run_stage(backend, "watershed", {{"input", heights}, {"mask", heights}}).outputs;
  EXPECT_THAT(values_of(found[0]), near({1, 1, 1, 1, 2, 2, 2, 0, 3, 3, 3}, 0));
  EXPECT_EQ(found[1].at(0), 3);
}

const Registration watershed_suite(drawn("watershed", splits_at_deep_passes));

}  // namespace
}  // namespace lockstep::test
