#include <cmath>
#include <string_view>

#include "core/stages/filters/border.hpp"
#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> gaussian_cases() {
  std::vector<Case> cases{
      {"odd sizes", random_images({2, 43, 97}), {{"sigma", 2.0}}},
      {"float64", random_images({29, 31}, DType::float64), {{"sigma", 1.3}}},
      {"tiny values", random_images({23, 19}, DType::float32, 1e-10), {}},
      {"a hot pixel",
       {{"input", with_values(random_images({31, 37}).at("input"), {{500, 1e9}})}},
       {}},
      {"NaN", {{"input", with_values(random_images({31, 37}).at("input"), {{500, nan}})}}, {}},
      {"several tiles", random_images({2, 111, 521}), {{"sigma", 1.7}}},
      {"several tiles of a wide one", random_images({131, 479}), {{"sigma", 3.3}}},
      {"several runs of slices",
       random_images({75, 3, 5}),
       {{"sigma", 1.9}, {"dimensions", Index{3}}}},
      {"integers", random_images({13, 17}, DType::int32, 1e6), {}},
      {"one pixel", random_images({1, 1}), {}}};
  for (const std::string_view border : filters::border_names) {
    cases.push_back({std::string(border),
                     random_images({2, 5, 23}),
                     {{"sigma", 3.0}, {"border", std::string(border)}}});
  }
  return cases;
}

void gaussian_of_a_point(Backend& backend) {
  const Array point = with_values(Array(image_spec({9, 9})), {{40, 1}});
  const Array blurred = apply_stage(backend, "gaussian", point, {{"border", "constant"}});
  constexpr double peak = 0.39894347;  // 1 over the sum of exp(-n^2 / 2) for |n| <= 4.
  EXPECT_NEAR(blurred.at(40), peak * peak, 1e-7);
  EXPECT_NEAR(blurred.at(40 + 9 + 2), peak * peak * std::exp(-2.5), 1e-8);
}

void tomopy_gaussian(Backend& backend) {
  if (!have_data()) return;
  const Array result =
      apply_stage(backend, "gaussian", load(data_file("tomopy/cube.npy")), {{"sigma", 3.0}});
  EXPECT_THAT(values_of(result),
              near(values_of(load(data_file("tomopy/gaussian_filter_0.npy"))), 1e-7));
}

const Registration gaussian_suite({"gaussian",
                                   [] { return drawn_cases("gaussian", gaussian_cases); },
                                   {{"a point", gaussian_of_a_point},
                                    {"TomoPy", tomopy_gaussian}}});

}  // namespace
}  // namespace lockstep::test
