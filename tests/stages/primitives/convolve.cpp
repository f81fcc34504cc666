#include <string_view>

#include "core/stages/filters/border.hpp"
#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> convolve_cases() {
  std::vector<Case> cases{
      {"odd sizes", two("weights", {2, 23, 47}, {3, 5}), {}},
      {"even weights in float64", two("weights", {13, 17}, {2, 4}, DType::float64), {}},
      {"a correlation of lines", two("weights", {5, 67}, {6}), {{"mode", "correlation"}}},
      {"one pixel", two("weights", {1, 1}, {3, 3}), {}}};
  for (const std::string_view border : filters::border_names) {
    cases.push_back(
        {std::string(border), two("weights", {3, 11}, {9, 5}), {{"border", std::string(border)}}});
  }
  return cases;
}

/// The answers are those of scipy.ndimage's convolve1d and correlate1d.
void convolve_as_scipy(Backend& backend) {
  const Arrays inputs{{"input", array_of({8}, {2, 8, 0, 4, 1, 9, 9, 0})},
                      {"weights", array_of({2}, {1, 3})}};
  EXPECT_THAT(values_of(run_stage(backend, "convolve", inputs).outputs[0]),
              ElementsAre(14, 24, 4, 13, 12, 36, 27, 0));
  EXPECT_THAT(
      values_of(run_stage(backend, "convolve", inputs, {{"mode", "correlation"}}).outputs[0]),
      ElementsAre(8, 26, 8, 12, 7, 28, 36, 9));
}

void convolve_a_point(Backend& backend) {
  const Array weights = array_of({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Arrays inputs{{"input", with_values(Array(image_spec({3, 3})), {{4, 1}})},
                      {"weights", weights}};
  EXPECT_EQ(values_of(run_stage(backend, "convolve", inputs, {{"border", "constant"}}).outputs[0]),
            values_of(weights));
}

const Registration convolve_suite({"convolve",
                                   convolve_cases,
                                   {{"SciPy", convolve_as_scipy}, {"a point", convolve_a_point}}});

}  // namespace
}  // namespace lockstep::test
