#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

void median_of_a_ramp(Backend& backend) {
  const Array ramp = array_of({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_THAT(values_of(apply_stage(backend, "median", ramp)),
              ElementsAre(2, 3, 3, 4, 5, 6, 7, 7, 8));
  EXPECT_THAT(values_of(apply_stage(backend, "median", ramp, {{"border", "constant"}})),
              ElementsAre(0, 2, 0, 2, 5, 3, 0, 5, 0));
}

void tomopy_median(Backend& backend) {
  if (!have_data()) return;
  const Array result = apply_stage(backend, "median", load(data_file("tomopy/cube.npy")));
  EXPECT_TRUE(
      same_bits(convert(result, DType::float32), load(data_file("tomopy/median_filter_0.npy"))));
}

const Registration median_suite({"median",
                                 [] { return drawn_cases("median", median_cases); },
                                 {{"by hand", median_of_a_ramp}, {"TomoPy", tomopy_median}}});

}  // namespace
}  // namespace lockstep::test
