#include <cmath>
#include <numbers>

#include "core/stages/filters/border.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;

Arrays images(const Shape& shape, DType dtype = DType::float32, double scale = 1) {
  return {{"input", random_array(image_spec(shape, dtype), 11, 0, scale)}};
}

std::vector<Case> median_cases() {
  const Array odd_values =
      with_values(random_array(image_spec({7, 9}), 3, -1, 1),
                  {{0, nan}, {1, -nan}, {10, inf}, {11, -inf}, {20, 0.0}, {21, -0.0}, {29, -0.0}});
  std::vector<Case> cases{
      {"several tiles", images({2, 37, 397}), {}},
      {"5 x 5", images({53, 261}), {{"size", Index{5}}}},
      {"7 x 7 in float64", images({2, 17, 23}, DType::float64), {{"size", Index{7}}}},
      {"7 x 7", images({17, 23}), {{"size", Index{7}}}},
      {"a window wider than the image", images({2, 2, 3, 5}), {{"size", Index{15}}}},
      {"9 x 9 in float64", images({11, 13}, DType::float64), {{"size", Index{9}}}},
      {"one pixel", images({1, 1}), {}},
      {"ties among 8-bit integers", images({13, 17}, DType::uint8, 4), {}},
      {"NaN, infinity and zeros", {{"input", odd_values}}, {}}};
  for (const std::string_view border : filters::border_names) {
    for (const Shape& shape : {Shape{2, 11, 7}, {1, 2}}) {
      cases.push_back({std::string(border),
                       images(shape),
                       {{"size", Index{5}}, {"border", std::string(border)}}});
    }
  }
  return cases;
}

std::vector<Case> outlier_cases() {
  std::vector<Case> cases = median_cases();
  cases.push_back({"dark", images({3, 11, 43}), {{"which", "dark"}, {"threshold", 0.3}}});
  cases.push_back({"both, on the threshold",
                   images({11, 43}, DType::int16, 9),
                   {{"which", "both"}, {"threshold", 2.0}}});
  return cases;
}

std::vector<Case> gaussian_cases() {
  std::vector<Case> cases{
      {"odd sizes", images({2, 43, 97}), {{"sigma", 2.0}}},
      {"float64", images({29, 31}, DType::float64), {{"sigma", 1.3}}},
      {"tiny values", images({23, 19}, DType::float32, 1e-10), {}},
      {"a hot pixel", {{"input", with_values(images({31, 37}).at("input"), {{500, 1e9}})}}, {}},
      {"NaN", {{"input", with_values(images({31, 37}).at("input"), {{500, nan}})}}, {}},
      {"several tiles", images({2, 111, 521}), {{"sigma", 1.7}}},
      {"several tiles of a wide one", images({131, 479}), {{"sigma", 3.3}}},
      {"integers", images({13, 17}, DType::int32, 1e6), {}},
      {"one pixel", images({1, 1}), {}}};
  for (const std::string_view border : filters::border_names) {
    cases.push_back({std::string(border),
                     images({2, 5, 23}),
                     {{"sigma", 3.0}, {"border", std::string(border)}}});
  }
  return cases;
}

void median_of_a_ramp(Backend& backend) {
  const Array ramp = array_of({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_THAT(values_of(apply_stage(backend, "median", ramp)),
              ElementsAre(2, 3, 3, 4, 5, 6, 7, 7, 8));
  EXPECT_THAT(values_of(apply_stage(backend, "median", ramp, {{"border", "constant"}})),
              ElementsAre(0, 2, 0, 2, 5, 3, 0, 5, 0));
}

void outliers_beyond_the_threshold(Backend& backend) {
  const Array line = array_of({1, 10}, {1, 1, 3, 1, 1, 1.5, 1, 1, 0, 1});
  const auto cleaned = [&](const char* which) {
    return values_of(
        apply_stage(backend, "remove_outliers", line, {{"threshold", 1.0}, {"which", which}}));
  };
  EXPECT_THAT(cleaned("bright"), ElementsAre(1, 1, 1, 1, 1, 1.5, 1, 1, 0, 1));
  EXPECT_THAT(cleaned("dark"), ElementsAre(1, 1, 3, 1, 1, 1.5, 1, 1, 1, 1));
  EXPECT_THAT(cleaned("both"), ElementsAre(1, 1, 1, 1, 1, 1.5, 1, 1, 1, 1));
}

void gaussian_of_a_point(Backend& backend) {
  const Array point = with_values(Array(image_spec({9, 9})), {{40, 1}});
  const Array blurred = apply_stage(backend, "gaussian", point, {{"border", "constant"}});
  constexpr double peak = 0.39894347;  // 1 over the sum of exp(-n^2 / 2) for |n| <= 4.
  EXPECT_NEAR(blurred.at(40), peak * peak, 1e-7);
  EXPECT_NEAR(blurred.at(40 + 9 + 2), peak * peak * std::exp(-2.5), 1e-8);
}

void sharpened_point(Backend& backend) {
  const Array point = with_values(Array(image_spec({9, 9})), {{40, 1}});
  EXPECT_NEAR(
      apply_stage(backend, "unsharp", point, {{"amount", 2.0}, {"border", "constant"}}).at(40),
      3 - 2 * 0.39894347 * 0.39894347, 1e-6);
}

void slope_of_a_plane(Backend& backend) {
  const Array plane = array_of({3, 3}, {0, 3, 6, 4, 7, 10, 8, 11, 14});
  EXPECT_EQ(apply_stage(backend, "gradient_magnitude", plane).at(4), 8 * 5);
  for (const double level : {1.0 / 3, 0.7, 1.9e-5})
    EXPECT_EQ(applied(backend, "gradient_magnitude", array_of({1, 1, 1}, {level}),
                      {{"dimensions", Index{3}}})[0],
              0);
}

void band_of_a_wave(Backend& backend) {
  const auto gain = [](double sigma) {
    return std::exp(-2 * std::pow(std::numbers::pi * sigma / 4, 2));
  };
  const double kept = gain(0.5) * (1 - gain(1));
  EXPECT_THAT(applied(backend, "bandpass", array_of({1, 4}, {6, 5, 4, 5}),
                      {{"small", 0.5}, {"large", 1.0}}),
              near({kept, 0, -kept, 0}, 1e-6));
}

void opened_and_closed(Backend& backend) {
  const Array line = array_of({1, 8}, {0, 5, 0, 0, 2, 3, 2, 0});
  EXPECT_THAT(applied(backend, "morphology", line), ElementsAre(0, 0, 0, 0, 2, 2, 2, 0));
  EXPECT_THAT(applied(backend, "morphology", line, {{"op", "dilate"}}),
              ElementsAre(5, 5, 5, 2, 3, 3, 3, 2));
}

void peak_on_a_slope(Backend& backend) {
  EXPECT_THAT(
      applied(backend, "top_hat", array_of({1, 7}, {1, 1, 2, 9, 3, 3, 3}), {{"size", Index{3}}}),
      ElementsAre(0, 0, 0, 6, 0, 0, 0));
}

void tomopy_median(Backend& backend) {
  if (!have_data()) return;
  const Array result = apply_stage(backend, "median", load(data_file("tomopy/cube.npy")));
  EXPECT_TRUE(
      same_bits(convert(result, DType::float32), load(data_file("tomopy/median_filter_0.npy"))));
}

void tomopy_gaussian(Backend& backend) {
  if (!have_data()) return;
  const Array result =
      apply_stage(backend, "gaussian", load(data_file("tomopy/cube.npy")), {{"sigma", 3.0}});
  EXPECT_THAT(values_of(result),
              near(values_of(load(data_file("tomopy/gaussian_filter_0.npy"))), 1e-7));
}

}  // namespace

std::vector<Suite> filter_suites() {
  return {{"remove_outliers", outlier_cases, {{"by hand", outliers_beyond_the_threshold}}},
          {"median",
           [] { return drawn_cases("median", median_cases); },
           {{"by hand", median_of_a_ramp}, {"TomoPy", tomopy_median}}},
          {"gaussian",
           [] { return drawn_cases("gaussian", gaussian_cases); },
           {{"a point", gaussian_of_a_point}, {"TomoPy", tomopy_gaussian}}},
          drawn("unsharp", sharpened_point),
          drawn("gradient_magnitude", slope_of_a_plane),
          drawn("bandpass", band_of_a_wave),
          drawn("morphology", opened_and_closed),
          drawn("top_hat", peak_on_a_slope)};
}

}  // namespace lockstep::test
