#include <cmath>
#include <complex>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;

Array kspace_of(std::vector<Axis> axes, const std::vector<double>& parts) {
  return array_from({DType::complex64, std::move(axes), {}}, [&](Index i) { return parts.at(i); });
}

void coils_last(Backend& backend) {
  const Array stored = array_from(image_spec({5, 1, 7, 2}, DType::complex64),
                                  [](Index i) { return static_cast<double>(i); });
  const Array arranged = apply_stage(backend, "arrange_kspace", stored);
  EXPECT_EQ(describe(arranged.spec()), "complex64 (coil 2, y 5, x 7)");
  EXPECT_EQ(values_of(arranged)[std::size_t{2} * (35 + 7)], 2 * (7 * 2 + 1));
}

void point_beside_the_middle(Backend& backend) {
  const double third = 1 / std::sqrt(3.0);
  EXPECT_THAT(applied(backend, "centred_fft", array_of({1, 3}, {0, 0, 1})),
              near({-third / 2, 0.5, third, 0, -third / 2, -0.5}, 1e-6));
}

void two_coils(Backend& backend) {
  EXPECT_THAT(applied(backend, "root_sum_squares",
                      kspace_of({{"coil", 2}, {"y", 1}, {"x", 1}}, {3, 4, 0, 12})),
              ElementsAre(13));
}

void lines_kept(Backend& backend) {
  const Array ones = array_from(image_spec({2, 192, 1}), [](Index) { return 1; });
  const Array kept = apply_stage(backend, "undersample", ones);
  for (const Index frame : {0, 192}) {
    double count = 0;
    for (Index y = 0; y < 192; ++y) count += kept.at(frame + y);
    EXPECT_EQ(count, 48);
    for (Index y = 92; y < 100; ++y) EXPECT_EQ(kept.at(frame + y), 1);
  }
  EXPECT_THAT(applied(backend, "undersample", array_of({4, 1}, {1, 2, 3, 4}),
                      {{"pattern", "regular"}, {"acceleration", Index{2}}, {"center", Index{0}}}),
              ElementsAre(1, 0, 0, 0, 3, 0, 0, 0));
}

/// The sample's coil c has the sensitivity 1 + 0.9 i exp(2 pi i 0.7 r . (its direction)).
void maps_of_the_sample(Backend& backend) {
  const Array maps =
      apply_stage(backend, "coil_maps", crop(load("sample:kspace"), {{0, 3}, {24, 72}, {24, 72}}),
                  {{"kernel", Index{5}}});
  const std::vector<double> parts = values_of(maps);
  for (const Index y : {14, 24, 33}) {
    constexpr Index x = 30;
    std::complex<double> overlap;
    double squares = 0;
    for (Index coil = 0; coil < 3; ++coil) {
      const auto way = std::polar(0.7, std::numbers::pi * static_cast<double>(coil) / 4);
      const double along = (way.imag() * static_cast<double>(y - 24) + way.real() * (x - 24)) / 48;
      const auto truth =
          1.0 + std::complex(0.0, 0.9) * std::polar(1.0, 2 * std::numbers::pi * along);
      const Index at = 2 * ((coil * 48 + y) * 48 + x);
      overlap += std::conj(truth) * std::complex(parts[at], parts[at + 1]);
      squares += std::norm(truth);
    }
    EXPECT_NEAR(std::abs(overlap) / std::sqrt(squares), 1, 1e-3) << y;
  }
}

/// The pixels 3 and 5 fold onto each other, and the coils weigh them (1, 1) and (1, 2).
void unfolded(Backend& backend) {
  const double root = std::sqrt(2.0);
  const std::vector<Axis> axes{{"coil", 2}, {"y", 2}, {"x", 1}};
  const Arrays inputs{{"input", kspace_of(axes, {0, 0, 8 / root, 0, 0, 0, 13 / root, 0})},
                      {"maps", kspace_of(axes, {1, 0, 1, 0, 1, 0, 2, 0})}};
  EXPECT_THAT(
      values_of(
          run_stage(backend, "sense", inputs, {{"weight", 0.0}, {"stop_at", 1e-6}}).outputs[0]),
      near({3, 0, 5, 0}, 1e-3));
}

/// Fully sampled, it only shrinks. The image (0, 4) has the greatest value 4, so t is 1.
void shrunk_step(Backend& backend) {
  const double root = std::sqrt(2.0);
  const Array kspace = kspace_of({{"coil", 1}, {"y", 1}, {"x", 2}}, {4 / root, 0, 4 / root, 0});
  EXPECT_THAT(applied(backend, "compressed_sensing", kspace, {{"penalty", "tv"}, {"weight", 0.25}}),
              near({1, 0, 3, 0}, 1e-3));
  // The one detail is 4 in an orthonormal 2 x 2 cell, and each pixel has half of what it loses.
  EXPECT_THAT(applied(backend, "compressed_sensing", kspace, {{"weight", 0.25}}),
              near({0.5, 0, 3.5, 0}, 1e-3));
}

/// One pixel in two frames, (3, 4): its singular value 5 loses 0.25 x 4.
void one_part_only(Backend& backend) {
  const Array kspace = kspace_of({{"t", 2}, {"coil", 1}, {"y", 1}, {"x", 1}}, {3, 0, 4, 0});
  EXPECT_THAT(applied(backend, "low_rank_sparse", kspace,
                      {{"weight", 0.25}, {"sparse_weight", 10.0}, {"stop_at", 0.0}}),
              near({2.4, 0, 3.2, 0}, 1e-3));
  // Its spectrum (7, -1) / sqrt(2) loses 1 too, which leaves only the mean.
  const double mean = 3.5 - std::sqrt(0.5);
  EXPECT_THAT(applied(backend, "low_rank_sparse", kspace,
                      {{"weight", 10.0}, {"sparse_weight", 0.25}, {"stop_at", 0.0}}),
              near({mean, 0, mean, 0}, 1e-3));
}

void two_sets(Backend& backend) {
  const Array images({DType::complex64, {{"map", 2}, {"y", 1}, {"x", 2}}, {}},
                     array_of({8}, {0, 3, 0, 0, 4, 0, 0, -2}).memory());
  EXPECT_THAT(values_of(parts_of(apply_stage(backend, "combine_maps", images))),
              near({0, 5, 2, 0}, 1e-6));
}

}  // namespace

std::vector<Suite> mri_suites() {
  return {drawn("combine_maps", two_sets),
          drawn("arrange_kspace", coils_last),
          drawn("centred_fft", point_beside_the_middle),
          drawn("root_sum_squares", two_coils),
          drawn("undersample", lines_kept),
          drawn("coil_maps", maps_of_the_sample),
          drawn("sense", unfolded),
          drawn("compressed_sensing", shrunk_step),
          drawn("low_rank_sparse", one_part_only)};
}

}  // namespace lockstep::test
