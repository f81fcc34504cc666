#pragma once

#include <optional>
#include <vector>

#include "core/stages/ct/geometry.hpp"

namespace lockstep::ct {

/// A direction that lies that fraction of the way from one view to another.
struct Between {
  Index first = -1;  ///< -1 if no views enclose it.
  Index second = -1;
  double fraction = 0;
};

/// A scan's views in their order around the circle, from the end of the widest gap.
class SortedAngles {
 public:
  explicit SortedAngles(const std::vector<double>& angles);

  /// Whether no gap counts as a missing wedge.
  [[nodiscard]] bool is_closed() const { return closed_; }

  /// From the first view to the last.
  [[nodiscard]] double span() const { return turns_.back(); }

  /// The views, and how far each lies from the first.
  [[nodiscard]] const std::vector<Index>& order() const { return order_; }
  [[nodiscard]] const std::vector<double>& turns() const { return turns_; }

  [[nodiscard]] Between at(double angle) const;

 private:
  double start_ = 0;
  bool closed_ = false;
  std::vector<Index> order_;
  std::vector<double> turns_;
};

/// The views that stitch_360 keeps.
std::vector<Index> first_half_turn(const std::vector<double>& angles);

/// What find_fan_center matches: for some views, and each offset from the axis of 1 - columns to
/// columns - 1 half columns, the view that has the same ray the other way.
struct Conjugates {
  Index row = 0;
  std::vector<Index> views;
  std::vector<Between> opposite;
};

Conjugates conjugates_of(const ArraySpec& scan);

}  // namespace lockstep::ct
