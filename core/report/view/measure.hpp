#pragma once

#include <vector>

#include "core/report/view/plane.hpp"

namespace lockstep::view {

/// Of the finite values; the others are only counted.
struct Statistics {
  Index count = 0;
  Index not_finite = 0;
  double least = not_measured;
  double most = not_measured;
  double mean = not_measured;
  double deviation = not_measured;  ///< The population's.
};

Statistics statistics(const Plane& plane, Range rows, Range columns);

/// The largest finite magnitude.
double peak(const Plane& plane);

/// Finite values from all over the plane: all of a small one, or about 30,000.
std::vector<double> sample(const Plane& plane);

/// The values that the ends of a colour map stand for.
struct Levels {
  double low = 0;
  double high = 1;

  bool operator==(const Levels&) const = default;
};

/// Leaves out 0.2% of the sample at either end, unless that leaves one value. For a logarithmic
/// scale it leaves out what is not positive, and none at the top.
Levels robust_levels(const Plane& plane, std::vector<double> values, bool logarithmic);

struct Point {
  Index y = 0;
  Index x = 0;

  bool operator==(const Point&) const = default;
};

/// Values one element apart along a line, interpolated linearly.
std::vector<double> profile(const Plane& plane, Point from, Point to);

}  // namespace lockstep::view
