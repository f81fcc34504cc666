#include <cmath>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

/// At 12.3984 keV the wavelength is 1e-7 mm, and 8 pixels of 0.001 mm are 125 cycles a millimetre.
void damps_a_wave(Backend& backend) {
  for (const Index rows : {3, 1}) {
    const Array wave = array_from(scan_spec({0}, rows, 256), [](Index i) {
      return 1 + std::cos(std::numbers::pi * static_cast<double>(i) / 4);
    });
    EXPECT_NEAR(applied(backend, "paganin", wave,
                        {{"energy", 12.3984},
                         {"distance", 10.0},
                         {"pixel", 0.001},
                         {"delta_beta", 100.0}})[rows / 2 * 256 + 128],
                1 + 1 / (1 + std::numbers::pi * 1e-7 * 10 * 100 * 125 * 125), 1e-5);
  }
}

const Registration paganin_suite(drawn("paganin", damps_a_wave));

}  // namespace
}  // namespace lockstep::test
