#pragma once

#include <vector>

#include "core/report/view/plane.hpp"

namespace lockstep::view {

/// Statistics of the finite values. The others are only counted.
struct Statistics {
  Index count = 0;
  Index not_finite = 0;
  double least = not_measured;
  double most = not_measured;
  double mean = not_measured;
  double deviation = not_measured;  ///< The population standard deviation.
};

Statistics statistics(const Plane& plane, Range rows, Range columns);

/// The largest finite magnitude.
double peak(const Plane& plane);

/// Samples finite values from all over the plane: all those of a small plane, or about 30,000.
std::vector<double> sample(const Plane& plane);

/// The values at the two ends of a colour map.
struct Levels {
  double low = 0;
  double high = 1;

  bool operator==(const Levels&) const = default;
};

/// Chooses levels that clip 0.2% of the sample at either end, unless only one value would remain. A
/// logarithmic scale ignores values that are not positive, and clips none at the top.
Levels robust_levels(const Plane& plane, std::vector<double> values, bool logarithmic);

struct Point {
  Index y = 0;
  Index x = 0;

  bool operator==(const Point&) const = default;
};

/// A line profile: values one element apart along a line, interpolated bilinearly.
std::vector<double> profile(const Plane& plane, Point from, Point to);

}  // namespace lockstep::view
