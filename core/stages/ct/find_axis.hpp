#pragma once

#include <optional>

#include "core/stage/call.hpp"
#include "core/stages/ct/axis_probe.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/sorted_angles.hpp"

namespace lockstep::ct {

StageDeclaration find_axis();

struct FoundAxis {
  double center = 0;
  double tilt = 0;  ///< Degrees.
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
  /// The spec may be that of only the rows that the stage picks.
  explicit AxisViews(const ArraySpec& input);

  /// Adds a line: the scan as it is `turn` from the orbit's start, by a linear fit to the views
  /// within at least `reach` of that. The rows that are read count by their `shares`.
  void add_line(Blends& blends, double turn, double reach, const Numbers& shares) const;
  /// Adds the mean of every `stride`th of some views, which are numbered along the orbit.
  void add_mean(Blends& blends, Range views, const Numbers& shares, Index stride = 1) const;
  /// Equal shares of some of the rows that are read.
  [[nodiscard]] Numbers band(Range among) const;
  /// Leaves out views at the ends of an open orbit that differ sharply from their neighbours.
  /// Returns how many.
  Index drop_odd_views(AxisProbe& probe);
  /// From the orbit's start, up to `most` directions whose opposites are seen too, or nearly.
  [[nodiscard]] Numbers opposed_turns(Index most) const;

  ArraySpec scan;  ///< With all of its rows.
  Beam beam;
  SortedAngles orbit;
  Index row_step;
  Shape rows;   ///< Those that are read.
  double step;  ///< From one view to the next, on average.

 private:
  void add_view(Blends& blends, Index view, double weight, const Numbers& shares) const;

  Index held_rows_;
  std::vector<std::pair<double, Index>> views_;  ///< By their turn; a closed orbit's repeat.
};

/// Bridges over runs of dead or hot columns, each of which is its own mirror image; none if the
/// scan has no such run.
std::vector<Repair> bridges_over_dead_runs(const AxisViews& views, AxisProbe& probe);

/// An estimate of the centre.
struct CenterEstimate {
  double center;
  double variance;
};

/// From the views' centres of mass; nothing unless they all hold the whole object.
std::optional<CenterEstimate> center_of_masses(const AxisViews& views, AxisProbe& probe);

/// From a fan's opposed rays in some of the rows that are read, `within` some columns of the centre
/// that was found.
CenterEstimate center_in_rows(const AxisViews& views, AxisProbe& probe, Range rows, double sigma,
                              double within, const FoundAxis& found);

/// Sets the tilt, and with it the centre, if a leaning axis fits much better than an upright one.
void search_tilt(const AxisViews& views, AxisProbe& probe, double sigma, FoundAxis& found);

/// The squares of a - b, and of a + b, about their means.
inline double mismatch_of(const PairSums& sums) {
  return sums.count > 0 ? sums.difference_squared - sums.difference * sums.difference / sums.count
                        : 0;
}
inline double contrast_of(const PairSums& sums) {
  return sums.count > 0 ? sums.sum_squared - sums.sum * sums.sum / sums.count : 0;
}

}  // namespace lockstep::ct
