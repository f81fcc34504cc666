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

const Registration fdk_backproject_suite(drawn("fdk_backproject", cones_give_the_attenuation,
                                               awkward_scans));

}  // namespace
}  // namespace lockstep::test
