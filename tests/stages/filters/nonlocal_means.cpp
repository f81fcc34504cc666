#include <cmath>

#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

void means_of_two_pixels(Backend& backend) {
  const double other = std::exp(-(1 - 2 * 0.25) / 0.25);
  const double part = other / (2 + other);
  EXPECT_THAT(
      applied(backend, "nonlocal_means", array_of({1, 2}, {0, 1}),
              {{"noise", 0.5}, {"strength", 1.0}, {"patch", Index{1}}, {"window", Index{3}}}),
      near({part, 1 - part}, 1e-6));
}

std::vector<Case> patches_of_every_width() {
  std::vector<Case> cases = with_nan();
  for (const Index patch : {1, 5, 15})
    cases.push_back({"a patch of " + std::to_string(patch),
                     random_images({2, 19, 61}),
                     {{"noise", 0.25}, {"patch", patch}, {"window", Index{3}}}});
  cases.push_back({"a volume in float64",
                   random_images({4, 9, 31}, DType::float64),
                   {{"noise", 0.25}, {"window", Index{3}}, {"dimensions", Index{3}}}});
  return cases;
}

const Registration nonlocal_means_suite(drawn("nonlocal_means", means_of_two_pixels,
                                              patches_of_every_width));

}  // namespace
}  // namespace lockstep::test
