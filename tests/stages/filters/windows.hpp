#pragma once

#include <string_view>

#include "core/stages/filters/border.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {

inline Arrays random_images(const Shape& shape, DType dtype = DType::float32, double scale = 1) {
  return {{"input", random_array(image_spec(shape, dtype), 11, 0, scale)}};
}

inline std::vector<Case> median_cases() {
  const Array odd_values =
      with_values(random_array(image_spec({7, 9}), 3, -1, 1),
                  {{0, nan}, {1, -nan}, {10, inf}, {11, -inf}, {20, 0.0}, {21, -0.0}, {29, -0.0}});
  std::vector<Case> cases{
      {"several tiles", random_images({2, 37, 397}), {}},
      {"5 x 5", random_images({53, 261}), {{"size", Index{5}}}},
      {"7 x 7 in float64", random_images({2, 17, 23}, DType::float64), {{"size", Index{7}}}},
      {"7 x 7", random_images({17, 23}), {{"size", Index{7}}}},
      {"a window wider than the image", random_images({2, 2, 3, 5}), {{"size", Index{15}}}},
      {"9 x 9 in float64", random_images({11, 13}, DType::float64), {{"size", Index{9}}}},
      {"one pixel", random_images({1, 1}), {}},
      {"ties among 8-bit integers", random_images({13, 17}, DType::uint8, 4), {}},
      {"NaN, infinity and zeros", {{"input", odd_values}}, {}}};
  for (const std::string_view border : filters::border_names) {
    for (const Shape& shape : {Shape{2, 11, 7}, {1, 2}}) {
      cases.push_back({std::string(border),
                       random_images(shape),
                       {{"size", Index{5}}, {"border", std::string(border)}}});
    }
  }
  return cases;
}

inline std::vector<Case> with_nan() {
  return {
      {"NaN", {{"input", with_values(random_array(image_spec({40, 40}), 1), {{820, nan}})}}, {}}};
}

}  // namespace lockstep::test
