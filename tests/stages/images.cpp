#include <cmath>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;

const Array& six() {
  static const Array array = array_of({2, 3}, {1, 2, 3, 4, 5, 6});
  return array;
}

void cropped(Backend& backend) {
  EXPECT_THAT(applied(backend, "crop", six(), {{"select", "x=1:, y=1:2"}}), ElementsAre(5, 6));
}

void padded(Backend& backend) {
  EXPECT_THAT(applied(backend, "pad", array_of({1, 2}, {1, 2}, DType::int16),
                      {{"width", Index{1}}, {"border", "constant"}}),
              ElementsAre(0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0));
}

void flipped(Backend& backend) {
  EXPECT_THAT(applied(backend, "flip", six(), {{"axis", "y"}}), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(applied(backend, "flip", array_of({2}, {1, 2, 3, 4}, DType::complex128)),
              ElementsAre(3, 4, 1, 2));
  EXPECT_THAT(applied(backend, "flip", array_of({3}, {1, 2, 3}, DType::uint8)),
              ElementsAre(3, 2, 1));
}

void binned(Backend& backend) {
  EXPECT_THAT(applied(backend, "bin", six()), ElementsAre(3));
  EXPECT_THAT(applied(backend, "bin", six(), {{"op", "sum"}}), ElementsAre(12));
}

void resized(Backend& backend) {
  EXPECT_THAT(applied(backend, "resize", array_of({1, 2}, {0, 4}), {{"shape", "1x4"}}),
              ElementsAre(0, 1, 3, 4));
}

void turned(Backend& backend) {
  EXPECT_THAT(applied(backend, "affine", array_of({2, 2}, {1, 2, 3, 4}), {{"degrees", 90.0}}),
              near({2, 4, 1, 3}, 1e-6));
  EXPECT_THAT(applied(backend, "affine", six(), {{"shift_x", 0.5}}),
              ElementsAre(0.5, 1.5, 2.5, 2, 4.5, 5.5));
}

void drift_of_spots(Backend& backend) {
  const std::vector<double> shifts{0, 0, 2.3, -4.6, -3.5, 1.25};
  const Array series = array_from(image_spec({3, 80, 96}), [&](Index i) {
    const Shape at = image_spec({3, 80, 96}).position(i);
    double sum = 0;
    for (Index spot = 0; spot < 40; ++spot) {
      const double y = static_cast<double>(at[1] - spot * 37 % 80) - shifts[2 * at[0]];
      const double x = static_cast<double>(at[2] - spot * spot * 7 % 96) - shifts[2 * at[0] + 1];
      sum += std::exp(-(y * y + x * x) / 5);
    }
    return sum;
  });
  for (const char* reference : {"first", "previous"})
    EXPECT_THAT(applied(backend, "find_drift", series, {{"reference", reference}}),
                near(shifts, 0.1));
}

void moved_back(Backend& backend) {
  const Arrays inputs{{"input", array_of({2, 1, 3}, {0, 1, 0, 0, 0, 1})},
                      {"shifts", array_of({2, 2}, {0, 0, 0, 1})}};
  EXPECT_THAT(
      values_of(run_stage(backend, "undo_drift", inputs, {{"border", "constant"}}).outputs[0]),
      ElementsAre(0, 1, 0, 0, 1, 0));
}

void cast_to_bytes(Backend& backend) {
  EXPECT_THAT(applied(backend, "cast", array_of({7}, {0.5, 1.5, 2.51, -3, 300, nan, inf}),
                      {{"type", "uint8"}}),
              ElementsAre(0, 2, 3, 0, 255, 0, 255));
}

void rescaled(Backend& backend) {
  EXPECT_THAT(applied(backend, "rescale", array_of({4}, {2, 3, 6, inf})),
              ElementsAre(0, 0.25, 1, 1));
  EXPECT_THAT(applied(backend, "rescale", six(),
                      {{"low", 2.0}, {"high", 4.0}, {"to_low", 10.0}, {"to_high", 0.0}}),
              ElementsAre(10, 10, 5, 0, 0, 0));
}

void parts(Backend& backend) {
  const Array z = array_of({2}, {3, 4, 0, -2}, DType::complex64);
  EXPECT_THAT(applied(backend, "complex_part", z), near({5, 2}, 1e-6));
  EXPECT_THAT(applied(backend, "complex_part", z, {{"part", "phase"}}),
              near({std::atan(4.0 / 3), -std::numbers::pi / 2}, 1e-6));
  EXPECT_THAT(applied(backend, "complex_part", z, {{"part", "imaginary"}}), ElementsAre(4, -2));
}

void equalised(Backend& backend) {
  EXPECT_THAT(applied(backend, "equalize", array_of({6}, {0, 0, 10, 20, 20, 200})),
              ElementsAre(0, 0, 0.25, 0.75, 0.75, 1));
}

void otsu_level(Backend& backend) {
  EXPECT_THAT(
      applied(backend, "otsu", array_of({7}, {0, 1.5, 2.5, 8, 9, 10, nan}), {{"bins", Index{10}}}),
      ElementsAre(3));
  EXPECT_THAT(applied(backend, "otsu", array_of({4}, {3, 5, 40, 41}, DType::uint8)),
              ElementsAre(5.5));
  EXPECT_THAT(applied(backend, "otsu", array_of({2}, {7, 7})), ElementsAre(7));
}

void thresholded(Backend& backend) {
  EXPECT_THAT(applied(backend, "threshold", array_of({4}, {1, 2, 3, nan}), {{"level", 2.0}}),
              ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(applied(backend, "threshold", array_of({4}, {1, 2, 3, nan}),
                      {{"level", 2.0}, {"keep", "below"}}),
              ElementsAre(1, 1, 0, 0));
}

void labelled(Backend& backend) {
  const Array mask = array_of({3, 4}, {1, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 5});
  EXPECT_THAT(applied(backend, "label", mask), ElementsAre(1, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 2));
  EXPECT_EQ(
      run_stage(backend, "label", {{"input", mask}}, {{"connectivity", "full"}}).outputs[1].at(0),
      1);
}

void tabulated(Backend& backend) {
  const HostResult result =
      run_stage(backend, "regions",
                {{"input", six()}, {"labels", array_of({2, 3}, {0, 1, 1, 7, 0, 1}, DType::uint8)}},
                {{"count", 1.0}});
  EXPECT_THAT(values_of(crop(result.outputs[0], {{0, 1}, {0, 8}})),
              near({1, 3, 1.0 / 3, 5.0 / 3, 11.0 / 3, 2, 6, 11}, 1e-14));
  EXPECT_EQ(result.counts.at("unlisted"), 1);
}

void scored(Backend& backend) {
  const auto flat = [](double level) {
    return array_from(image_spec({7, 8}), [=](Index) { return level; });
  };
  const HostResult result =
      run_stage(backend, "metrics", {{"input", flat(3)}, {"truth", flat(2)}}, {{"range", 100.0}});
  EXPECT_NEAR(result.outputs[0].at(0), 0.5, 1e-7);
  EXPECT_NEAR(result.outputs[1].at(0), 40, 1e-5);
  EXPECT_NEAR(result.outputs[2].at(0), 13.0 / 14, 1e-7);
}

std::vector<Case> long_parts() {
  const Array comb = array_from(image_spec({301, 523}, DType::uint8),
                                [](Index i) { return i % 523 % 2 == 0 || i / 523 == 300 ? 1 : 0; });
  return {{"teeth that join only at the bottom", {{"input", comb}}, {}}};
}

std::vector<Case> odd_regions() {
  return {{"NaN, infinity and an empty region",
           {{"input", array_of({6}, {nan, 1, inf, 2, -inf, inf})},
            {"labels", array_of({6}, {0, 0, 1, 1, 3, 3}, DType::int64)}},
           {{"count", 3.0}}}};
}

}  // namespace

std::vector<Suite> image_suites() {
  return {drawn("crop", cropped),
          drawn("pad", padded),
          drawn("flip", flipped),
          drawn("bin", binned),
          drawn("resize", resized),
          drawn("affine", turned),
          drawn("find_drift", drift_of_spots),
          drawn("undo_drift", moved_back),
          drawn("cast", cast_to_bytes),
          drawn("rescale", rescaled),
          drawn("complex_part", parts),
          drawn("equalize", equalised),
          drawn("otsu", otsu_level),
          drawn("threshold", thresholded),
          drawn("label", labelled, long_parts),
          drawn("regions", tabulated, odd_regions),
          drawn("metrics", scored)};
}

}  // namespace lockstep::test
