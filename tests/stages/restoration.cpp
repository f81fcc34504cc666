// Denoising and deconvolution.

#include <cmath>
#include <numbers>

#include "core/base/random.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void noise_on_a_slope(Backend& backend) {
  const Array image = array_from(image_spec({200, 300}), [](Index i) {
    return 0.1 * static_cast<double>(i % 300) + 3 * Random(1).normal(i);
  });
  EXPECT_THAT(applied(backend, "estimate_noise", image), near({3}, 0.05));
}

void bilateral_of_two_pixels(Backend& backend) {
  const double side = std::exp(-2.0);  // At a distance of 1, with sigma 0.5.
  const double other = side * std::exp(-0.5);
  const double part = other / (1 + 3 * side + other);
  EXPECT_THAT(applied(backend, "bilateral", array_of({1, 2}, {0, 1}),
                      {{"sigma", 0.5}, {"sigma_range", 1.0}}),
              near({part, 1 - part}, 1e-6));
}

void means_of_two_pixels(Backend& backend) {
  const double other = std::exp(-(1 - 2 * 0.25) / 0.25);
  const double part = other / (2 + other);
  EXPECT_THAT(
      applied(backend, "nonlocal_means", array_of({1, 2}, {0, 1}),
              {{"noise", 0.5}, {"strength", 1.0}, {"patch", Index{1}}, {"window", Index{3}}}),
      near({part, 1 - part}, 1e-6));
}

/// Each side of a step moves by the weight over its length.
void variation_of_a_step(Backend& backend) {
  EXPECT_THAT(applied(backend, "tv_denoise", array_of({1, 6}, {0, 0, 4, 4, 4, 4}),
                      {{"noise", 1.0}, {"stop_at", 0.0}}),
              near({0.5, 0.5, 3.75, 3.75, 3.75, 3.75}, 1e-3));
}

/// Two channels of one point each, blurred by an unnormalised, lopsided PSF with its peak off
/// centre.
Arrays blurred_points() {
  Array image = array_of({2, 1, 7}, {0, 0, 1, 7, 2, 0, 0, 0, 10, 70, 20, 0, 0, 0});
  return {{"input", image}, {"psf", array_of({1, 5}, {0, 0, 10, 70, 20})}};
}

const std::vector<double> points{0, 0, 0, 10, 0, 0, 0, 0, 0, 100, 0, 0, 0, 0};

void wiener_inverts(Backend& backend) {
  EXPECT_THAT(values_of(run_stage(backend, "wiener", blurred_points(),
                                  {{"balance", 1e-9}, {"border", "periodic"}})
                            .outputs[0]),
              near(points, 1e-3));
}

void lucy_finds_points(Backend& backend) {
  for (const char* border : {"periodic", "padded"}) {
    for (const char* acceleration : {"none", "biggs"}) {
      const ParameterValues parameters{
          {"iterations", Index{60}}, {"border", border}, {"acceleration", acceleration}};
      EXPECT_THAT(
          values_of(run_stage(backend, "richardson_lucy", blurred_points(), parameters).outputs[0]),
          near(points, 0.05))
          << border << acceleration;
    }
  }
}

std::vector<Case> with_nan() {
  return {
      {"NaN", {{"input", with_values(random_array(image_spec({40, 40}), 1), {{820, nan}})}}, {}}};
}

}  // namespace

std::vector<Suite> restoration_suites() {
  return {drawn("estimate_noise", noise_on_a_slope),
          drawn("bilateral", bilateral_of_two_pixels, with_nan),
          drawn("nonlocal_means", means_of_two_pixels, with_nan),
          drawn("tv_denoise", variation_of_a_step),
          drawn("wiener", wiener_inverts),
          drawn("richardson_lucy", lucy_finds_points)};
}

}  // namespace lockstep::test
