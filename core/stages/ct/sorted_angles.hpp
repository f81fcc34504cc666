#pragma once

#include <optional>
#include <vector>

#include "core/stages/ct/geometry.hpp"

namespace lockstep::ct {

/// A direction that lies `fraction` of the way from one view to another.
struct ViewBracket {
  Index first = -1;  ///< The view is -1 if no views enclose the direction.
  Index second = -1;
  double fraction = 0;
};

/// A scan's views in their order around the circle, from the end of the widest gap.
class SortedAngles {
 public:
  explicit SortedAngles(const std::vector<double>& angles);

  /// Whether the views cover a whole turn, with no gap that counts as a missing wedge.
  [[nodiscard]] bool is_closed() const { return closed_; }

  /// The angle from the first view to the last, in radians.
  [[nodiscard]] double span() const { return turns_.back(); }

  /// The views in order, and the angle of each past the first.
  [[nodiscard]] const std::vector<Index>& order() const { return order_; }
  [[nodiscard]] const std::vector<double>& turns() const { return turns_; }

  [[nodiscard]] ViewBracket at(double angle) const;

 private:
  double start_ = 0;
  bool closed_ = false;
  std::vector<Index> order_;
  std::vector<double> turns_;
};

/// The views that stitch_360 keeps.
std::vector<Index> first_half_turn(const std::vector<double>& angles);

/// The views whose rays find_fan_center matches. Their opposite directions are seen too.
std::vector<Index> conjugate_views(const SortedAngles& sorted, const std::vector<double>& angles);

/// The row that is level with the source.
Index conjugate_row(const ArraySpec& scan);

/// The conjugate rays that find_fan_center matches. For each of `views`, and each offset from the
/// axis of 1 - columns to columns - 1 half columns, `opposite` is the view that measures the same
/// ray in the other direction.
struct Conjugates {
  Index row = 0;
  std::vector<Index> views;
  std::vector<ViewBracket> opposite;
};

Conjugates conjugates_of(const ArraySpec& scan);

}  // namespace lockstep::ct
