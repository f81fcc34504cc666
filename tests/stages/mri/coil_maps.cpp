#include <cmath>
#include <complex>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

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

const Registration coil_maps_suite(drawn("coil_maps", maps_of_the_sample));

}  // namespace
}  // namespace lockstep::test
