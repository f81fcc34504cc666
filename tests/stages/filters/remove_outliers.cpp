#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> outlier_cases() {
  std::vector<Case> cases = median_cases();
  cases.push_back({"dark", random_images({3, 11, 43}), {{"which", "dark"}, {"threshold", 0.3}}});
  cases.push_back({"both, on the threshold",
                   random_images({11, 43}, DType::int16, 9),
                   {{"which", "both"}, {"threshold", 2.0}}});
  return cases;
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

const Registration remove_outliers_suite({"remove_outliers",
                                          outlier_cases,
                                          {{"by hand", outliers_beyond_the_threshold}}});

}  // namespace
}  // namespace lockstep::test
