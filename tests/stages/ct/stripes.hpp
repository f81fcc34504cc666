#pragma once

#include <cmath>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {

/// A pattern that alternates from column to column goes if it is steady, and stays if it turns.
inline void damps_only_steady_detail(Backend& backend, const std::string& kind) {
  const auto pattern = [](double steady) {
    return array_from(scan_spec(even_angles(64), 1, 128), [=](Index i) {
      const Index view = i / 128;
      const double turning = std::cos(std::numbers::pi * (static_cast<double>(view) + 0.5) / 4);
      return 2 + (steady + turning) *
                     std::cos(std::numbers::pi * (static_cast<double>(i % 128) + 0.5) * 0.75);
    });
  };
  EXPECT_THAT(applied(backend, kind, pattern(0.3)), near(values_of(pattern(0)), 1e-4));
}

}  // namespace lockstep::test
