#include <algorithm>
#include <tuple>
#include <utility>

#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

/// The centre, the tilt and the sense that find_axis gives.
std::vector<double> axis_of(Backend& backend, const Array& scan,
                            const ParameterValues& parameters = {}) {
  const std::vector<Array> found =
      run_stage(backend, "find_axis", {{"input", scan}}, parameters).outputs;
  return {found[0].at(0), found[1].at(0), found[2].at(0)};
}

void finds_a_parallel_axis(Backend& backend) {
  for (const auto& [span, center] :
       {std::pair(180.0, 66.3), {180.0, 22.6}, {360.0, 6.4}, {360.0, 119.8}, {140.0, 59.2}}) {
    const Array scan = project_discs(scan_spec(even_angles(200, span), 2, 128), center, rod);
    EXPECT_THAT(axis_of(backend, scan), near({center, 0, 1}, 0.15)) << span;
  }
  const Array narrow = project_discs(scan_spec(even_angles(30, 20), 1, 128), 64, rod);
  EXPECT_THAT(refusal([&] { axis_of(backend, narrow); }),
              testing::HasSubstr("do not show where the axis is"));
  EXPECT_THAT(axis_of(backend, narrow, {{"fallback", "middle"}}), near({63.5, 0, 1}, 0));
}

void finds_the_tilt_and_the_sense(Backend& backend) {
  const std::vector<ct::Ellipsoid> tower{
      {0.5, -0.4, 0, 6, 5, 40, 0.1}, {2.5, 1, 4, 1.6, 1.6, 1.6, 0.2}, {-2, 2, -5, 1, 1, 2, 0.3}};
  for (const auto& [beam, tilt, sense] : {std::tuple("parallel", -2.5, 1.0),
                                          {"cone", 1.5, 1.0},
                                          {"cone", 0.0, -1.0},
                                          {"fan", 0.0, -1.0}}) {
    const ArraySpec stated =
        beam_spec(beam, even_angles(180, beam == std::string("parallel") ? 180 : 360), 64, 96);
    ArraySpec real = stated;
    real.attributes.set(attribute::center, 45.2);
    real.attributes.set(attribute::tilt, tilt);
    Numbers angles = real.attributes[attribute::angles];
    for (double& angle : angles) angle *= sense;
    real.attributes.set(attribute::angles, angles);
    EXPECT_THAT(axis_of(backend, Array(stated, ct::project_ellipsoids(real, tower).memory())),
                near({45.2, tilt, sense}, 0.15))
        << beam;
  }
}

void pairs_the_rays_of_an_arc(Backend& backend) {
  for (const double span : {360.0, 250.0}) {
    ArraySpec stated = wide_arc("cone", even_angles(500, span), 9, 400);
    stated.axes[1].spacing = stated.axes[2].spacing = 0.125;
    ArraySpec real = stated;
    real.attributes.set(attribute::center, 195.2);
    const Array scan(stated, ct::project_ellipsoids(real, {{7, 5, 0, 2, 2, 40, 0.1}}).memory());
    EXPECT_THAT(axis_of(backend, scan), near({195.2, 0, 1}, 0.1)) << span;
    const auto least_cost = [&](const char* shape) {
      const Array seen = apply_stage(backend, "scan_geometry", scan, {{"detector_shape", shape}});
      return std::ranges::min(
          values_of(run_stage(backend, "find_axis", {{"input", seen}}).outputs[3]));
    };
    EXPECT_LT(least_cost("curved"), least_cost("flat") / 2) << span;
  }
}

const Registration find_axis_suite({"find_axis",
                                    [] { return drawn_cases("find_axis"); },
                                    {{"parallel", finds_a_parallel_axis},
                                     {"a curved detector", pairs_the_rays_of_an_arc},
                                     {"tilt and sense", finds_the_tilt_and_the_sense}}});

}  // namespace
}  // namespace lockstep::test
