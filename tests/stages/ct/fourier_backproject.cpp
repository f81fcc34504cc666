#include <cmath>
#include <numbers>
#include <utility>

#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

/// Compares with the sums that define the Fourier method, which need no grid.
void sums_the_spectra(Backend& backend) {
  constexpr double turn = 2 * std::numbers::pi;
  const Array scan = random_array(scan_spec({0, 45, 90, 101, 200, 333}, 1, 21), 5, -1, 1);
  // The CPU spreads the widest grid in several bands.
  for (const auto& [size, length] : {std::pair<Index, int>{20, 64}, {23, 64}, {65, 160}}) {
    std::vector<double> gains;
    for (int j = 1; j <= length / 2 - 4; ++j)
      gains.push_back(2 * std::pow(std::sin(turn * j / length / 2) / (turn * j / length / 2), 2));
    const Array image =
        apply_stage(backend, "fourier_backproject", scan, {{"center", 9.3}, {"size", size}});
    const Array truth = array_from(image.spec().as(DType::float64), [&](Index pixel) {
      const Shape at = image.spec().position(pixel);
      const double middle = static_cast<double>(size - 1) / 2;
      double sum = 0;
      for (Index i = 0; i < scan.size(); ++i) {
        const double angle = scan.spec().attributes[attribute::angles][i / 21];
        const double u = 9.3 + (static_cast<double>(at[2]) - middle) * std::cos(angle) -
                         (static_cast<double>(at[1]) - middle) * std::sin(angle) -
                         static_cast<double>(i % 21);
        double response = 1;
        for (int j = 1; j <= std::ssize(gains); ++j)
          response += gains[j - 1] * std::cos(turn * j * u / length);
        sum += scan.at(i) * response / length;
      }
      return sum;
    });
    EXPECT_LT(error_of(image, truth), 3e-6) << size;
  }
}

std::vector<Case> many_slices() {
  return {{"13 slices", {{"input", random_array(scan_spec(even_angles(5), 13, 9), 1)}}, {}},
          {"19 wide slices", {{"input", random_array(scan_spec(even_angles(23), 19, 75), 1)}}, {}},
          {"NaN",
           {{"input", with_values(random_array(scan_spec({0, 45, 90}, 2, 9), 1), {{4, nan}})}},
           {{"center", 3.2}, {"size", Index{12}}}}};
}

const Registration fourier_backproject_suite(drawn("fourier_backproject", sums_the_spectra,
                                                   many_slices));

}  // namespace
}  // namespace lockstep::test
