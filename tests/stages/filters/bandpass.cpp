#include <cmath>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void band_of_a_wave(Backend& backend) {
  const auto gain = [](double sigma) {
    return std::exp(-2 * std::pow(std::numbers::pi * sigma / 4, 2));
  };
  const double kept = gain(0.5) * (1 - gain(1));
  EXPECT_THAT(applied(backend, "bandpass", array_of({1, 4}, {6, 5, 4, 5}),
                      {{"small", 0.5}, {"large", 1.0}}),
              near({kept, 0, -kept, 0}, 1e-6));
}

const Registration bandpass_suite(drawn("bandpass", band_of_a_wave));

}  // namespace
}  // namespace lockstep::test
