#include <numbers>

#include "tests/stages/beams.hpp"

namespace lockstep::test {
namespace {

const std::vector<Disc> rod{{0, 0, 40, 0.01}, {14, 8, 9, 0.01}, {-10, -20, 5, 0.02}};

/// The centre, the tilt and the sense.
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

void turns_a_plane(Backend& backend) {
  const Array columns =
      array_from(scan_spec({10, 20}, 21, 31), [](Index i) { return static_cast<double>(i % 31); });
  const Array turned = apply_stage(backend, "align_axis", columns,
                                   {{"center", 12.0}, {"tilt", 30.0}, {"sense", -1.0}});
  EXPECT_NEAR(turned.at(14 * 31 + 16), 12 + 4 * std::sqrt(0.75) + 4 * 0.5, 1e-5);
  EXPECT_NEAR(turned.spec().attributes[attribute::angles].at(1), -std::numbers::pi / 9, 1e-12);
}

void follows_the_beam_only_in_air(Backend& backend) {
  const ArraySpec spec = scan_spec(even_angles(120), 3, 128);
  const Array noise = random_array(spec, 2, -0.004, 0.004);
  const auto decay = [](Index view) {
    return 0.002 * static_cast<double>(view) + 0.02 * std::sin(view);
  };
  const auto found = [&](const std::vector<Disc>& discs, double strength) {
    const Array clean = project_discs(spec, 65.3, discs);
    return applied(backend, "find_beam_decay", array_from(spec, [&](Index i) {
                     return clean.at(i) + noise.at(i) + strength * decay(i / 384);
                   }));
  };
  EXPECT_THAT(found(rod, 1), near(values_of(array_from(image_spec({120}), decay)), 0.002));
  EXPECT_THAT(found(rod, 0), testing::Each(0));
  EXPECT_THAT(found({{0, 0, 90, 0.0005}}, 0), testing::Each(0));
  EXPECT_THAT(found({{0, 0, 20, 0.01}, {55, 0, 15, 0.01}}, 0), testing::Each(0));
}

void takes_levels_off(Backend& backend) {
  const Array scan(scan_spec({0, 90}, 1, 2), array_of({4}, {1, 2, 3, 4}).memory());
  EXPECT_THAT(values_of(run_stage(backend, "remove_beam_decay",
                                  {{"input", scan}, {"decay", array_of({2}, {0.5, -1})}})
                            .outputs[0]),
              near({0.5, 1.5, 4, 5}, 0));
}

/// A pattern that alternates from column to column goes if it is steady, and stays if it turns.
void damps_only_steady_detail(Backend& backend, const std::string& kind) {
  const auto pattern = [](double steady) {
    return array_from(scan_spec(even_angles(64), 1, 128), [=](Index i) {
      const Index view = i / 128;
      const double turning = std::cos(std::numbers::pi * (static_cast<double>(view) + 0.5) / 4);
      return 2 + (steady + turning) *
                     std::cos(std::numbers::pi * (static_cast<double>(i % 128) + 0.5) * 0.75);
    });
  };
  EXPECT_THAT(applied(backend, kind, pattern(0.3)), near(values_of(pattern(0)), 1e-4));
}

}  // namespace

std::vector<Suite> scan_correction_suites() {
  Suite axis = drawn("find_axis", finds_a_parallel_axis);
  axis.answers.push_back({"tilt and sense", finds_the_tilt_and_the_sense});
  return {axis,
          drawn("align_axis", turns_a_plane),
          drawn("find_beam_decay", follows_the_beam_only_in_air),
          drawn("remove_beam_decay", takes_levels_off),
          drawn("normalize_stripes",
                [](Backend& backend) { damps_only_steady_detail(backend, "normalize_stripes"); }),
          drawn("wavelet_stripes",
                [](Backend& backend) { damps_only_steady_detail(backend, "wavelet_stripes"); })};
}

}  // namespace lockstep::test
