#pragma once

#include "tests/stages/suites.hpp"

namespace lockstep::test {

/// Two channels of one point each, blurred by an unnormalised, lopsided PSF with its peak off
/// centre.
inline Arrays blurred_points() {
  Array image = array_of({2, 1, 7}, {0, 0, 1, 7, 2, 0, 0, 0, 10, 70, 20, 0, 0, 0});
  return {{"input", image}, {"psf", array_of({1, 5}, {0, 0, 10, 70, 20})}};
}

inline const std::vector<double> points{0, 0, 0, 10, 0, 0, 0, 0, 0, 100, 0, 0, 0, 0};

}  // namespace lockstep::test
