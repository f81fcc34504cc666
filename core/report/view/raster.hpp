#pragma once

#include <vector>

#include "core/report/view/plane.hpp"

namespace lockstep::view {

/// A rectangle in a plane. Element (y, x) is the square from (x, y) to (x + 1, y + 1).
struct Area {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  bool operator==(const Area&) const = default;
};

/// One value for each pixel of a picture.
struct Raster {
  int width = 0;
  int height = 0;
  std::vector<double> values;
};

/// Samples an area onto a raster. Enlarged elements keep sharp edges. When shrinking, each element
/// counts towards exactly one pixel, so that none is missed, and NaN and infinity survive.
void resample(const Plane& plane, const Area& area, Raster& raster);

}  // namespace lockstep::view
