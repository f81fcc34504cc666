#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

void joins_half_turns(Backend& backend) {
  const std::vector<Disc> discs{{3, -2, 45, 0.01}, {-25, 12, 12, 0.02}};
  for (const double center : {8.3, 51.6}) {
    const Array joined =
        apply_stage(backend, "stitch_360",
                    project_discs(scan_spec(even_angles(181, 360), 1, 60), center, discs),
                    {{"center", center}});
    EXPECT_EQ(joined.spec().shape(), (Shape{91, 1, 120}));
    EXPECT_LT(error_of(joined, project_discs(joined.spec(), 59.5, discs)), 0.01) << center;
  }
}

const Registration stitch_360_suite(drawn("stitch_360", joins_half_turns));

}  // namespace
}  // namespace lockstep::test
