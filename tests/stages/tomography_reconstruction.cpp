#include <cmath>
#include <numbers>

#include "core/base/random.hpp"
#include "core/stages/catalog.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

constexpr double pi = std::numbers::pi;

Arrays noise(const std::vector<double>& degrees, Index rows, Index columns, double scale = 1) {
  return {{"input", random_array(scan_spec(degrees, rows, columns), 7, -0.2 * scale, scale)}};
}

std::vector<double> scattered_angles(Index count) {
  std::vector<double> angles(count);
  for (Index i = 0; i < count; ++i) angles[i] = 900 * Random(8).uniform(i) - 400;
  return angles;
}

std::vector<double> whole_turn_inclusive(Index steps) {
  std::vector<double> angles = even_angles(steps, 360);
  angles.push_back(360);
  return angles;
}

std::vector<Case> filter_cases() {
  ArraySpec spaced = scan_spec(even_angles(5), 2, 33);
  spaced.axes[2].spacing = 0.013;
  const Arrays plain = noise(even_angles(5), 2, 37);
  std::vector<Case> cases{
      {"odd sizes", noise(even_angles(13), 3, 97), {}},
      {"faded", noise(even_angles(3), 2, 75), {{"padding", "fade"}}},
      {"a length of 3 x 2^k", noise(even_angles(3), 1, 181), {{"padding", "edge"}}},
      {"a length of 5 x 2^k", noise(even_angles(3), 1, 597), {}},
      {"smooth data",
       {{"input", project_discs(scan_spec(even_angles(7), 1, 301), 150, {{9, 4, 120, 0.01}})}},
       {}},
      {"scattered angles", noise(scattered_angles(41), 1, 19), {}},
      {"0 to 360 inclusive", noise(whole_turn_inclusive(24), 1, 19), {}},
      {"a missing wedge", noise(even_angles(30, 100), 1, 19), {}},
      {"a pixel size", {{"input", random_array(spaced, 1)}}, {}},
      {"tiny values", noise(even_angles(3), 1, 41, 1e-12), {}},
      {"a hot pixel", {{"input", with_values(plain.at("input"), {{50, 1e9}})}}, {}},
      {"NaN",
       {{"input", with_values(plain.at("input"), {{0, nan}, {73, inf}})}},
       {{"padding", "edge"}}},
      {"one element", noise({30}, 1, 1), {}}};
  for (const std::string& window : find_stage("fbp_filter").parameters[0].choices) {
    cases.push_back({window, plain, {{"window", window}}});
  }
  return cases;
}

/// A point comes out as the filter's kernel, times the view's weight, which is pi for one view.
void kernels_in_space(Backend& backend) {
  const Array point = with_values(Array(scan_spec({0}, 1, 64)), {{0, 1}});
  const auto ramp = [](Index n) {
    return n == 0 ? 0.25
                  : -static_cast<double>(n % 2 != 0) / (pi * pi * static_cast<double>(n * n));
  };
  for (const auto& [window, side] : {std::pair("ramp", 0.0), {"hann", 0.25}, {"hamming", 0.23}}) {
    const Array kernel = apply_stage(backend, "fbp_filter", point, {{"window", window}});
    for (Index n = 0; n < 64; ++n) {  // To the far end, where a wrap would bring the near side.
      EXPECT_NEAR(kernel.at(n),
                  pi * ((1 - 2 * side) * ramp(n) + side * (ramp(n - 1) + ramp(n + 1))), 2e-7)
          << window << " at " << n;
    }
  }
  const Array kernel = apply_stage(backend, "fbp_filter", point, {{"window", "shepp-logan"}});
  for (Index n = 0; n < 8; ++n)
    EXPECT_NEAR(kernel.at(n), 2 / (pi * static_cast<double>(1 - 4 * n * n)), 1e-4);
}

/// At half the Nyquist frequency the ramp is 1/4, and each window has a value known by hand.
void gains_at_a_quarter_cycle(Backend& backend) {
  const Array wave = array_from(scan_spec({0}, 1, 1024),
                                [](Index i) { return std::cos(pi * static_cast<double>(i) / 2); });
  for (const auto& [window, gain] : {std::pair("ramp", 1.0),
                                     {"shepp-logan", 0.900316},
                                     {"cosine", 0.707107},
                                     {"hamming", 0.54},
                                     {"hann", 0.5},
                                     {"parzen", 0.25}}) {
    EXPECT_NEAR(apply_stage(backend, "fbp_filter", wave, {{"window", window}}).at(512),
                pi * gain / 4, 1e-5)
        << window;
  }
}

void view_weights(Backend& backend) {
  const auto weights = [&](const std::vector<double>& degrees) {
    const Array ones = array_from(scan_spec(degrees, 1, 1), [](Index) { return 1; });
    std::vector<double> values = values_of(apply_stage(backend, "fbp_filter", ones));
    for (double& value : values) value *= 4 * 180 / pi;
    return values;
  };
  EXPECT_THAT(weights({0, 20, 60, 120}), near({40, 30, 50, 60}, 1e-4));
  EXPECT_THAT(weights({0, 90, 180, 270, 360}), near({30, 45, 30, 45, 30}, 1e-4));
  EXPECT_THAT(weights({-1e-6, 60, 120, 180}), near({30, 60, 60, 30}, 1e-4));
  EXPECT_THAT(weights({10, 12, 14, 16}), near({2, 2, 2, 2}, 1e-4));
}

void edge_padding_of_a_constant(Backend& backend) {
  const Array flat = array_from(scan_spec({0}, 1, 200), [](Index) { return 1; });
  EXPECT_GT(apply_stage(backend, "fbp_filter", flat).at(0),
            0.39);  // pi / 8: half of the ramp's tails.
  EXPECT_NEAR(apply_stage(backend, "fbp_filter", flat, {{"padding", "edge"}}).at(0), 0, 2e-3);
}

std::vector<Case> backproject_cases() {
  const Arrays plain = noise(even_angles(23), 2, 41);
  std::vector<Case> cases{
      {"odd sizes", noise(even_angles(53), 3, 67), {{"center", 31.7}}},
      {"scattered angles", noise(scattered_angles(83), 1, 43), {{"size", Index{35}}}},
      {"axes and diagonals", noise(even_angles(8, 360), 5, 64), {}},
      {"an image wider than the detector", noise(even_angles(11), 2, 13), {{"size", Index{131}}}},
      {"the axis off the detector", plain, {{"center", -20.25}}},
      {"the axis far away", plain, {{"center", 1e6}}},
      {"huge values", noise(even_angles(9), 1, 33, 1e12), {}},
      {"a hot pixel", {{"input", with_values(plain.at("input"), {{430, 1e6}})}}, {}},
      {"NaN", {{"input", with_values(plain.at("input"), {{20, nan}, {400, -inf}})}}, {}},
      {"constant",
       {{"input", array_from(scan_spec(even_angles(1201), 1, 37), [](Index) { return 0.7; })}},
       {}},
      {"more than 4096 views", noise(even_angles(4099), 1, 9), {}},
      {"one element", noise({30}, 1, 1), {}}};
  for (const Index rows : {8, 13, 37}) {
    cases.push_back({std::to_string(rows) + " slices", noise(even_angles(19, 360), rows, 33), {}});
  }
  return cases;
}

void smears_by_hand(Backend& backend) {
  const auto smear = [&](double degrees, double center) {
    const Array view(scan_spec({degrees}, 1, 3), array_of({3}, {1, 2, 4}).memory());
    return values_of(apply_stage(backend, "backproject", view, {{"center", center}}));
  };
  EXPECT_THAT(smear(0, 1), near({1, 2, 4, 1, 2, 4, 1, 2, 4}, 1e-5));
  EXPECT_THAT(smear(90, 1), near({4, 4, 4, 2, 2, 2, 1, 1, 1}, 1e-5));
  EXPECT_THAT(smear(180, 1.25), near({3, 2.5, 1.25, 3, 2.5, 1.25, 3, 2.5, 1.25}, 1e-5));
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

}  // namespace

std::vector<Suite> reconstruction_suites() {
  return {{"fbp_filter",
           filter_cases,
           {{"kernels", kernels_in_space},
            {"windows", gains_at_a_quarter_cycle},
            {"weights", view_weights},
            {"padding", edge_padding_of_a_constant}}},
          {"backproject",
           backproject_cases,
           {{"by hand", smears_by_hand},
            {"a disc", disc_at_its_attenuation},
            {"units", disc_per_millimetre_with_each_window}}}};
}

}  // namespace lockstep::test
