#include "tests/stages/images/small_image.hpp"

namespace lockstep::test {
namespace {

void tabulated(Backend& backend) {
  const HostResult result =
      run_stage(backend, "regions",
                {{"input", six()}, {"labels", array_of({2, 3}, {0, 1, 1, 7, 0, 1}, DType::uint8)}},
                {{"count", 1.0}});
  EXPECT_THAT(values_of(crop(result.outputs[0], {{0, 1}, {0, 8}})),
              near({1, 3, 1.0 / 3, 5.0 / 3, 11.0 / 3, 2, 6, 11}, 1e-14));
  EXPECT_EQ(result.counts.at("unlisted"), 1);
}

std::vector<Case> odd_regions() {
  return {{"NaN, infinity and an empty region",
           {{"input", array_of({6}, {nan, 1, inf, 2, -inf, inf})},
            {"labels", array_of({6}, {0, 0, 1, 1, 3, 3}, DType::int64)}},
           {{"count", 3.0}}}};
}

const Registration regions_suite(drawn("regions", tabulated, odd_regions));

}  // namespace
}  // namespace lockstep::test
