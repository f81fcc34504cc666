#include <cmath>
#include <numbers>
#include <utility>

#include "core/stages/catalog.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

constexpr double pi = std::numbers::pi;

std::vector<Case> filter_cases() {
  ArraySpec spaced = scan_spec(even_angles(5), 2, 33);
  spaced.axes[2].spacing = 0.013;
  const Arrays plain = noise_scan(even_angles(5), 2, 37);
  std::vector<Case> cases{
      {"odd sizes", noise_scan(even_angles(13), 3, 97), {}},
      {"faded", noise_scan(even_angles(3), 2, 75), {{"padding", "fade"}}},
      {"a length of 3 x 2^k", noise_scan(even_angles(3), 1, 181), {{"padding", "edge"}}},
      {"a length of 5 x 2^k", noise_scan(even_angles(3), 1, 597), {}},

      {"smooth data",
       {{"input", project_discs(scan_spec(even_angles(7), 1, 301), 150, {{9, 4, 120, 0.01}})}},
       {}},
      {"scattered angles", noise_scan(scattered_angles(41), 1, 19), {}},
      {"0 to 360 inclusive", noise_scan(whole_turn_inclusive(24), 1, 19), {}},
      {"a missing wedge", noise_scan(even_angles(30, 100), 1, 19), {}},
      {"a pixel size", {{"input", random_array(spaced, 1)}}, {}},
      {"tiny values", noise_scan(even_angles(3), 1, 41, 1e-12), {}},
      {"a hot pixel", {{"input", with_values(plain.at("input"), {{50, 1e9}})}}, {}},
      {"NaN",
       {{"input", with_values(plain.at("input"), {{0, nan}, {73, inf}})}},
       {{"padding", "edge"}}},
      {"one element", noise_scan({30}, 1, 1), {}}};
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

/// The line is too long for a GPU's shared memory. A lone view has the weight pi.
void a_point_on_a_long_line_gives_the_taps(Backend& backend) {
  constexpr Index columns = 33000;
  constexpr Index point = 20001;
  const Array scan = with_values(Array(scan_spec({0}, 2, columns)), {{columns + point, 1}});
  const Array filtered =
      apply_stage(backend, "fbp_filter", scan, {{"window", "ramp"}, {"padding", "zero"}});
  const Array taps = array_from(scan.spec(), [](Index i) {
    const auto n = static_cast<double>(i - columns - point);
    return i < columns ? 0 : n == 0 ? pi / 4 : std::fmod(n, 2) == 0 ? 0 : -1 / (pi * n * n);
  });
  EXPECT_LT(error_of(filtered, taps), 1e-6);
}

const Registration fbp_filter_suite({"fbp_filter",
                                     filter_cases,
                                     {{"a long line", a_point_on_a_long_line_gives_the_taps},
                                      {"kernels", kernels_in_space},
                                      {"windows", gains_at_a_quarter_cycle},
                                      {"weights", view_weights},
                                      {"padding", edge_padding_of_a_constant}}});

}  // namespace
}  // namespace lockstep::test
