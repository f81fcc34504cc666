#include <cmath>
#include <numbers>

#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> fft_cases() {
  return {{"primes", one({2, 13, 67}), {}},
          {"powers of two", one({16, 64}, DType::complex64), {{"direction", "inverse"}}},
          {"complex128", one({12, 35}, DType::complex128), {{"norm", "ortho"}}},
          {"a large mean",
           {{"input", random_array(image_spec({24, 40}, DType::float64), 1, 99, 100)}},
           {{"norm", "none"}, {"direction", "inverse"}}},
          {"a vector of integers", one({131}, DType::uint8), {}},
          {"a column", one({7, 1}), {}},
          {"one element", one({1, 1}), {}}};
}

void fft_of_a_wave(Backend& backend) {
  const ArraySpec spec = image_spec({5, 12}, DType::complex64);
  const Array wave = array_from(spec, [&](Index i) {
    const Shape at = spec.position(i / 2);
    const double phase = 2 * std::numbers::pi *
                         (2 * static_cast<double>(at[0]) / 5 + 3 * static_cast<double>(at[1]) / 12);
    return i % 2 == 0 ? std::cos(phase) : std::sin(phase);
  });
  const Array peak = with_values(Array(spec), {{2 * (2 * 12 + 3), 60}});
  EXPECT_THAT(values_of(apply_stage(backend, "fft2", wave)), near(values_of(peak), 2e-5));
  EXPECT_THAT(values_of(apply_stage(backend, "fft2", peak, {{"direction", "inverse"}})),
              near(values_of(wave), 1e-6));
  EXPECT_NEAR(apply_stage(backend, "fft2", wave, {{"norm", "ortho"}}).at(2 * 12 + 3), std::sqrt(60),
              1e-5);
}

const Registration fft2_suite({"fft2", fft_cases, {{"a plane wave", fft_of_a_wave}}});

}  // namespace
}  // namespace lockstep::test
