#include <cmath>

#include "core/stages/catalog.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> backproject_cases() {
  const Arrays plain = noise_scan(even_angles(23), 2, 41);
  std::vector<Case> cases{
      {"odd sizes", noise_scan(even_angles(53), 3, 67), {{"center", 31.7}}},
      {"scattered angles", noise_scan(scattered_angles(83), 1, 43), {{"size", Index{35}}}},
      {"axes and diagonals", noise_scan(even_angles(8, 360), 5, 64), {}},
      {"an image wider than the detector",
       noise_scan(even_angles(11), 2, 13),
       {{"size", Index{131}}}},
      {"the axis off the detector", plain, {{"center", -20.25}}},
      {"the axis far away", plain, {{"center", 1e6}}},
      {"huge values", noise_scan(even_angles(9), 1, 33, 1e12), {}},
      {"a hot pixel", {{"input", with_values(plain.at("input"), {{430, 1e6}})}}, {}},
      {"NaN", {{"input", with_values(plain.at("input"), {{20, nan}, {400, -inf}})}}, {}},
      {"constant",
       {{"input", array_from(scan_spec(even_angles(1201), 1, 37), [](Index) { return 0.7; })}},
       {}},
      {"more than 4096 views", noise_scan(even_angles(4099), 1, 9), {}},
      {"one element", noise_scan({30}, 1, 1), {}}};
  for (const Index rows : {8, 13, 37}) {
    cases.push_back(
        {std::to_string(rows) + " slices", noise_scan(even_angles(19, 360), rows, 33), {}});
  }
  return cases;
}

void back_projects_by_hand(Backend& backend) {
  const auto spread = [&](double degrees, double center) {
    const Array view(scan_spec({degrees}, 1, 3), array_of({3}, {1, 2, 4}).memory());
    return values_of(apply_stage(backend, "backproject", view, {{"center", center}}));
  };
  EXPECT_THAT(spread(0, 1), near({1, 2, 4, 1, 2, 4, 1, 2, 4}, 1e-5));
  EXPECT_THAT(spread(90, 1), near({4, 4, 4, 2, 2, 2, 1, 1, 1}, 1e-5));
  EXPECT_THAT(spread(180, 1.25), near({3, 2.5, 1.25, 3, 2.5, 1.25, 3, 2.5, 1.25}, 1e-5));
}

/// The mean within `radius` of (x, y), counted from the image's middle.
double mean_near(const Array& image, double x, double y, double radius) {
  const Index size = image.spec().extent(2);
  const double middle = static_cast<double>(size - 1) / 2;
  double sum = 0;
  double count = 0;
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) {
      if (std::hypot(static_cast<double>(i) - middle - x, static_cast<double>(j) - middle - y) >
          radius)
        continue;
      sum += image.at(j * size + i);
      ++count;
    }
  }
  return sum / count;
}

void disc_at_its_attenuation(Backend& backend) {
  std::vector<double> uneven = even_angles(150, 60);
  for (const double angle : even_angles(60, 120)) uneven.push_back(60 + angle);
  for (const auto& angles : {even_angles(180), even_angles(181, 360), whole_turn_inclusive(240),
                             uneven, even_angles(230, 230)}) {
    const Array scan = project_discs(scan_spec(angles, 1, 128), 60.4, {{18, -11, 30, 0.02}});
    const Array image = apply_stage(backend, "backproject",
                                    apply_stage(backend, "fbp_filter", scan), {{"center", 60.4}});
    EXPECT_NEAR(mean_near(image, 18, -11, 25), 0.02, 4e-5) << angles.size() << " views";
    // Outside the disc, wrong weights leave broad shadows.
    EXPECT_NEAR(mean_near(image, -30, -11, 8), 0, 1e-4) << angles.size() << " views";
    EXPECT_NEAR(mean_near(image, 18, 36, 8), 0, 1e-4) << angles.size() << " views";
    EXPECT_EQ(image.spec().attributes[attribute::unit], "1/pixel");
  }
}

void disc_per_millimetre_with_each_window(Backend& backend) {
  ArraySpec spec = scan_spec(even_angles(120), 1, 96);
  spec.axes[2].spacing = 0.25;
  const Array scan = project_discs(spec, 47.5, {{0, 0, 35, 0.02}});
  for (const std::string& window : find_stage("fbp_filter").parameters[0].choices) {
    const Array image = apply_stage(backend, "backproject",
                                    apply_stage(backend, "fbp_filter", scan, {{"window", window}}));
    EXPECT_NEAR(mean_near(image, 0, 0, 25), 0.08, 2e-4) << window;
    EXPECT_EQ(image.spec().attributes[attribute::unit], "1/mm");
    EXPECT_EQ(image.spec().axes[2].spacing, 0.25);
  }
}

const Registration backproject_suite({"backproject",
                                      backproject_cases,
                                      {{"by hand", back_projects_by_hand},
                                       {"a disc", disc_at_its_attenuation},
                                       {"units", disc_per_millimetre_with_each_window}}});

}  // namespace
}  // namespace lockstep::test
