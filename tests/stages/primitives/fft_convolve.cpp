#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> fft_convolve_cases() {
  return {{"odd sizes", two("weights", {2, 23, 47}, {13, 6}), {}},
          {"volumes in float64", two("weights", {2, 5, 13, 17}, {4, 3, 5}, DType::float64), {}},
          {"a correlation of lines", two("weights", {5, 67}, {6}), {{"mode", "correlation"}}},
          {"weights that wrap twice", two("weights", {3, 11}, {9, 25}), {{"border", "wrap"}}},
          {"one pixel", two("weights", {1, 1}, {3, 3}), {}}};
}

void fft_convolve_as_convolve(Backend& backend) {
  for (const Shape& weights : {Shape{4, 7}, Shape{23, 30}, Shape{2}}) {
    const Arrays inputs{{"input", random_array(image_spec({2, 9, 14}), 1)},
                        {"weights", random_array(image_spec(weights), 2, -1, 1)}};
    for (const char* mode : {"convolution", "correlation"}) {
      for (const char* border : {"constant", "wrap"}) {
        const auto by = [&](const char* kind) {
          return values_of(
              run_stage(backend, kind, inputs, {{"mode", mode}, {"border", border}}).outputs[0]);
        };
        EXPECT_THAT(by("fft_convolve"), near(by("convolve"), 1e-4)) << mode << ", " << border;
      }
    }
  }
}

const Registration fft_convolve_suite({"fft_convolve",
                                       fft_convolve_cases,
                                       {{"the sums of convolve", fft_convolve_as_convolve}}});

}  // namespace
}  // namespace lockstep::test
