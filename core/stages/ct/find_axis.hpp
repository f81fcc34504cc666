#pragma once

#include <optional>

#include "core/stage/call.hpp"
#include "core/stages/ct/axis_probe.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/sorted_angles.hpp"

namespace lockstep::ct {

struct FoundAxis {
  double center = 0;
  double tilt = 0;  ///< The tilt in degrees.
  double sense = 1;
  Numbers cost;
  Counts counts;
};

/// Chooses what a backend is to measure, and decides from that. Throws InputError if the scan
/// cannot show its axis, unless the stage has a fallback.
FoundAxis search_axis(const InputSpecs& inputs, const Call& call, AxisProbe& probe);

/// The rows and views of a scan as the search reads them.
class AxisViews {
 public:
  /// `input` may be the whole scan, or only the rows that the stage picks.
  explicit AxisViews(const ArraySpec& input);

  /// Adds the line that the detector would see at the angle `turn` past the first view, by a linear
  /// fit to the views within at least `reach` of it. `shares` weights the rows that are read.
  void add_line(Blends& blends, double turn, double reach, const Numbers& shares) const;
  /// Adds the mean of every `stride`th of `views`, which are numbered in the order of their angles.
  void add_mean(Blends& blends, Range views, const Numbers& shares, Index stride = 1) const;
  /// Weights that average the rows `among` those that are read.
  [[nodiscard]] Numbers band(Range among) const;
  /// Leaves out the views at the ends of less than a whole turn that differ sharply from their
  /// neighbours, and returns their number.
  Index drop_odd_views(AxisProbe& probe);
  /// Up to `most` angles past the first view whose opposite directions are also seen, or nearly.
  [[nodiscard]] Numbers opposed_turns(Index most) const;

  ArraySpec scan;  ///< The scan with all of its rows.
  Beam beam;
  SortedAngles angles;
  Index row_step;
  Shape rows;   ///< The rows that are read.
  double step;  ///< The mean angle from one view to the next.

 private:
  void add_view(Blends& blends, Index view, double weight, const Numbers& shares) const;

  Index held_rows_;
  /// Each view with its angle past the first, in order. A whole turn is repeated at both ends.
  std::vector<std::pair<double, Index>> views_;
};

/// Interpolations across runs of dead or hot columns, or nothing if the scan has none. Such a run
/// is its own mirror image, and would be taken for the axis.
std::vector<ColumnInterpolation> bridges_over_dead_runs(const AxisViews& views, AxisProbe& probe);

/// An estimate of the axis's column, with its variance.
struct CenterEstimate {
  double center;
  double variance;
};

/// Estimates the centre from the views' centres of mass, if every view holds the whole object.
std::optional<CenterEstimate> center_of_masses(const AxisViews& views, AxisProbe& probe);

/// Estimates the centre from a fan's opposed rays in some of the rows that are read. It searches
/// `within` that many columns of the centre that was found.
CenterEstimate center_in_rows(const AxisViews& views, AxisProbe& probe, Range rows, double sigma,
                              double within, const FoundAxis& found);

/// Sets the tilt, and with it the centre, if a leaning axis fits much better than an upright one.
void search_tilt(const AxisViews& views, AxisProbe& probe, double sigma, FoundAxis& found);

/// The sums of squares of a - b (mismatch) and of a + b (contrast) about their means.
inline double mismatch_of(const PairSums& sums) {
  return sums.count > 0 ? sums.difference_squared - sums.difference * sums.difference / sums.count
                        : 0;
}
inline double contrast_of(const PairSums& sums) {
  return sums.count > 0 ? sums.sum_squared - sums.sum * sums.sum / sums.count : 0;
}

}  // namespace lockstep::ct
