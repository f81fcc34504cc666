#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void states_the_geometry(Backend& backend) {
  const Array scan = random_array(scan_spec({0, 1}, 2, 3).as(DType::uint16), 1, 0, 999);
  const Array out = apply_stage(backend, "scan_geometry", scan,
                                {{"beam", "cone"}, {"pixel", 0.2}, {"tilt", 3.0}});
  EXPECT_TRUE(same_bits(out, scan));
  EXPECT_EQ(out.spec().axes[1].spacing, 0.2);
  EXPECT_EQ(crop(out.spec(), {{0, 2}, {1, 2}, {0, 3}}).attributes.only({"beam"}),
            (Attributes{{"beam.center_row", -0.5}, {"beam.tilt", 3.0}}));
}

const Registration scan_geometry_suite(drawn("scan_geometry", states_the_geometry));

}  // namespace
}  // namespace lockstep::test
