#include <utility>

#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

void finds_the_axis(Backend& backend) {
  for (const auto& [beam, span] : {std::pair("fan", 360.0), {"fan", 230.0}, {"cone", 360.0}}) {
    ArraySpec spec = beam_spec(beam, even_angles(180, span), 3, 80);
    spec.attributes.set(attribute::center, 43.3);
    EXPECT_NEAR(applied(backend, "find_fan_center", ct::project_ellipsoids(spec, ellipsoids))[0],
                43.3, 0.1)
        << beam << span;
  }
  // The candidates are taken in blocks, and this axis lies beyond the first.
  ArraySpec wide = beam_spec("fan", even_angles(180, 360), 1, 640);
  wide.attributes.set(attribute::center, 430.3);
  EXPECT_NEAR(applied(backend, "find_fan_center", ct::project_ellipsoids(wide, ellipsoids))[0],
              430.3, 0.1);
  ArraySpec arc = wide_arc("fan", even_angles(240, 250), 1, 96);
  arc.attributes.set(attribute::center, 45.2);
  EXPECT_NEAR(applied(backend, "find_fan_center",
                      ct::project_ellipsoids(arc, {{6, 5, 0, 2, 2, 40, 0.1}}))[0],
              45.2, 0.1);
}

const Registration find_fan_center_suite(drawn("find_fan_center", finds_the_axis));

}  // namespace
}  // namespace lockstep::test
