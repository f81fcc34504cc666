#include "core/stages/images/render_volume.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/piece.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void a_maximum_along_an_axis_is_that_of_its_elements(Backend& backend) {
  // The diagonal is 14, so that pixels lie on voxels.
  const Array volume = random_array(image_spec({4, 6, 12}), 1);
  const auto seen = [&](const char* angle) {
    return applied(backend, "render_volume", volume, {{"size", Index{14}}, {angle, 90.0}});
  };
  const auto largest = [&](const Box& box) {
    return std::ranges::max(values_of(crop(volume, box)));
  };
  const std::vector<double> front =
      applied(backend, "render_volume", volume, {{"size", Index{14}}});
  const std::vector<double> rolled = seen("roll");
  const std::vector<double> side = seen("yaw");
  const std::vector<double> top = seen("pitch");
  for (Index i = 0; i < Index{12} * 6; ++i) {
    const Index y = i / 12, x = i % 12, z = i % 4;
    const double along_z = largest({{0, 4}, {y, y + 1}, {x, x + 1}});
    EXPECT_NEAR(front[14 * (y + 4) + x + 1], along_z, 1e-5);
    EXPECT_NEAR(rolled[14 * (12 - x) + y + 4], along_z, 1e-5);
    // The near side, z = 0, goes to the right, or downwards.
    EXPECT_NEAR(side[14 * (y + 4) + 8 - z], largest({{z, z + 1}, {y, y + 1}, {0, 12}}), 1e-5);
    EXPECT_NEAR(top[14 * (8 - z) + x + 1], largest({{z, z + 1}, {0, 6}, {x, x + 1}}), 1e-5);
  }
  EXPECT_EQ(front[0], std::ranges::min(values_of(volume)));
}

Array soft_ball() {
  ArraySpec spec = image_spec({24, 48, 48});
  for (Axis& axis : spec.axes) axis.spacing = 48.0 / static_cast<double>(axis.size);
  return array_from(spec, [&](Index i) {
    const Shape at = spec.position(i);
    const auto off = [&](int axis) {
      return (static_cast<double>(at[axis]) + 0.5) * spec.axes[axis].spacing - 24;
    };
    return i == 0 ? nan : std::clamp((20 - std::hypot(off(0), off(1), off(2))) / 4, 0.0, 1.0);
  });
}

void a_shaded_ball_is_round_though_its_voxels_are_not(Backend& backend) {
  for (const auto& [yaw, pitch] : {std::pair(63.0, 34.0), {-170.0, 10.0}, {20.0, -70.0}}) {
    const std::vector<double> picture =
        applied(backend, "render_volume", soft_ball(),
                {{"rendering", "shaded"}, {"yaw", yaw}, {"pitch", pitch}, {"size", Index{83}}});
    constexpr Index middle = 41 * 83 + 41;
    EXPECT_GT(picture[middle], 0.75);
    for (const Index step : {1, 83, -1, -83}) {
      EXPECT_NEAR(picture[middle + 14 * step] / picture[middle], 0.69, 0.08);  // Lambert's law.
      EXPECT_EQ(picture[middle + 22 * step], 0);
    }
  }
}

void a_camera_gives_its_angles(Backend& backend) {
  // The bright voxel lies at `place` from the middle, and a pixel is as large as a voxel.
  const Array spot = array_from(image_spec({12, 18, 36}),
                                [](Index i) { return i == (7 * 18 + 4) * 36 + 23 ? 1 : 0; });
  const Vec place{5.5, -4.5, 1.5};
  images::Camera camera;
  for (int turn = 0; turn < 6; ++turn) {
    camera = camera.turned(turn == 0 ? 0 : 0.9, turn == 0 ? 90 * degree : 1.3);
    ParameterValues parameters = camera.angles();
    parameters["size"] = Index{42};
    const std::vector<double> picture = applied(backend, "render_volume", spot, parameters);
    const Index brightest = std::ranges::max_element(picture) - picture.begin();
    const Index row = brightest / 42;
    EXPECT_NEAR(static_cast<double>(brightest % 42) - 20.5, place.dot(camera.right), 1) << turn;
    EXPECT_NEAR(static_cast<double>(row) - 20.5, place.dot(camera.down), 1) << turn;
  }
}

void refuses_what_is_no_volume(Backend& backend) {
  const auto cause = [&](const Shape& shape, const ParameterValues& parameters) {
    return refusal(
        [&] { applied(backend, "render_volume", random_array(image_spec(shape), 1), parameters); });
  };
  EXPECT_THAT(cause({5, 5}, {}), testing::HasSubstr("takes one volume"));
  EXPECT_THAT(cause({3, 5, 5}, {{"rendering", "shaded"}, {"low", 2.0}, {"high", 1.0}}),
              testing::HasSubstr("low, 2, is above high, 1"));
}

std::vector<Case> awkward_views() {
  const Array holes =
      with_values(random_array(image_spec({7, 9, 11}), 2), {{0, nan}, {300, inf}, {412, -inf}});
  const Array counts = random_array(image_spec({1, 13, 6}, DType::uint16), 3, 0, 4000);
  std::vector<Case> cases;
  for (const std::string rendering : {"maximum", "shaded"}) {
    const auto add = [&](const char* label, const Array& volume, ParameterValues parameters) {
      parameters.insert({{"rendering", rendering}, {"size", Index{45}}});
      cases.push_back({rendering + " " + label, {{"input", volume}}, parameters});
    };
    add("of a ball", soft_ball(), {{"yaw", 45.0}});
    add("along z", holes, {});
    add("against x", holes, {{"yaw", -90.0}, {"low", 0.3}, {"high", 0.8}});
    add("of one slice of integers", counts, {{"yaw", 70.0}, {"pitch", 20.0}});
    add("of a constant", array_from(image_spec({3, 4, 5}), [](Index) { return 2; }),
        {{"yaw", 9.0}});
  }
  return cases;
}

const Registration render_volume_suite(
    {"render_volume",
     [] { return drawn_cases("render_volume", awkward_views); },
     {{"a maximum", a_maximum_along_an_axis_is_that_of_its_elements},
      {"a ball", a_shaded_ball_is_round_though_its_voxels_are_not},
      {"a camera", a_camera_gives_its_angles},
      {"refusals", refuses_what_is_no_volume}}});

}  // namespace
}  // namespace lockstep::test
