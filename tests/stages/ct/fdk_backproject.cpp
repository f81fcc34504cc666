#include "tests/stages/ct/fdk.hpp"
#include "tests/stages/ct/projector_cases.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

void cones_give_the_attenuation(Backend& backend) {
  ArraySpec scan = beam_spec("cone", even_angles(120, 360), 30, 64);
  scan.attributes.set(attribute::center, 30.2);
  scan.axes[1].spacing = 0.4;
  scan.attributes.set(attribute::center_row, 12.4);
  for (const double tilt : {0, 4}) {
    scan.attributes.set(attribute::tilt, tilt);
    const Array volume = through_fdk(backend, scan, {},
                                     {{"size", Index{20}},
                                      {"slices", Index{10}},
                                      {"voxel", 0.3},
                                      {"x", 1.5},
                                      {"y", 0.5},
                                      {"z", 0.6}});
    EXPECT_LT(error_of(volume, ellipsoids_on(volume.spec(), false, {1.5, 0.5, 0.6})), 0.04) << tilt;
  }
}

/// FDK is exact at any height for an object that is the same at all heights.
void arcs_give_the_attenuation(Backend& backend) {
  ArraySpec scan = wide_arc("cone", even_angles(160, 360), 56, 64);
  scan.attributes.set(attribute::center, 30.2);
  scan.attributes.set(attribute::center_row, 12.4);
  const Array near_the_plane = through_fdk(
      backend, scan, {},
      {{"size", Index{20}}, {"slices", Index{10}}, {"voxel", 0.3}, {"x", 1.5}, {"z", 0.6}});
  EXPECT_LT(error_of(near_the_plane, ellipsoids_on(near_the_plane.spec(), false, {1.5, 0, 0.6})),
            0.04);
  const Array rod_scan = ct::project_ellipsoids(scan, {{0.5, -0.4, 0, 6, 6, 1e6, 0.1}});
  const Array high_up =
      apply_stage(backend, "fdk_backproject", apply_stage(backend, "fdk_filter", rod_scan),
                  {{"size", Index{20}}, {"slices", Index{2}}, {"z", 7.0}});
  EXPECT_THAT(values_of(high_up), testing::Each(testing::DoubleNear(0.1, 0.001)));
}

const Registration fdk_backproject_suite(
    {"fdk_backproject",
     [] { return drawn_cases("fdk_backproject", awkward_scans); },
     {{"cones", cones_give_the_attenuation}, {"a curved detector", arcs_give_the_attenuation}}});

}  // namespace
}  // namespace lockstep::test
