#pragma once

#include <algorithm>
#include <cmath>

#include "core/array/array.hpp"

// What can be seen in a float64 trajectory (..., shot, readout, k), whatever its unit.
namespace lockstep::io {

/// One of kx, ky and kz.
struct Coordinate {
  double least = 0;
  double most = 0;
  /// Its step if it is a Cartesian axis, as kz is in a stack of stars, or else 0.
  double gap = 0;
  double lines = 1;

  [[nodiscard]] double reach() const { return std::max(-least, most); }

  /// The length of the least grid with that step that holds it, with k = 0 in the middle.
  [[nodiscard]] double length_by(double step) const {
    return std::round(std::max(-2 * least / step, 2 * most / step + 1));
  }
};

/// Cartesian axes are left out of all but `coordinates`.
struct TrajectoryShape {
  explicit TrajectoryShape(const Array& points);

  /// How many times more samples a full scan of that size has.
  [[nodiscard]] double undersampling(double size) const { return std::pow(size, free) / samples; }

  std::vector<Coordinate> coordinates;
  int free = 0;
  double samples = 0;
  double reach = 0;
  double step = 0;      ///< The median step along a readout.
  bool spokes = false;  ///< Readouts are straight and evenly sampled.

 private:
  void measure_steps(const Array& points);
};

/// The sides of the largest box around k = 0, up to 64, in which every place of an image's k-space
/// has a sample near it, in some frame. The points are in cycles per pixel, and the sizes and sides
/// are in the order of the image's axes.
Numbers fully_sampled_box(const Array& points, const Numbers& sizes);

}  // namespace lockstep::io
