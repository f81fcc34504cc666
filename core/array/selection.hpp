#pragma once

#include <optional>
#include <string>

#include "core/array/spec.hpp"

namespace lockstep {

/// A range of one axis, written AXIS=FROM:TO or AXIS=FROM:TO:STEP. TO is excluded, and any of the
/// numbers may be left out.
struct Selection {
  std::string axis;
  Index from = 0;
  std::optional<Index> to;
  std::string origin;
  Index step = 1;

  static Selection parse(const std::string& text, const std::string& origin);
  [[nodiscard]] std::string text() const;
};

/// Every `step`-th index of a range, starting with its first.
struct SteppedRange {
  Range range;
  Index step = 1;

  [[nodiscard]] Index size() const { return (range.size() + step - 1) / step; }
  [[nodiscard]] Index at(Index i) const { return range.from + i * step; }
};

/// Returns the part that the ranges pick, one for each axis, with its attributes adjusted to match.
ArraySpec picked(ArraySpec spec, const std::vector<SteppedRange>& ranges);

namespace attribute {

/// These are the steps with which a detector's rows and columns were selected. A pixel size that a
/// stage is given is the detector's own, and is multiplied by them.
inline constexpr AttributeKey<double> row_step{"beam.row_step"};
inline constexpr AttributeKey<double> column_step{"beam.column_step"};
/// The column of the detector's middle, if a step left more columns out on one side.
inline constexpr AttributeKey<double> middle{"beam.middle"};

}  // namespace attribute
}  // namespace lockstep
