#pragma once

#include "core/io/file.hpp"
#include "core/pipeline/pipeline.hpp"

namespace lockstep::io {

/// Whether any enabled stage takes exactly one scan, (angle, row, column).
bool takes_one_scan(const Pipeline& pipeline);

/// Whether that many angles show an array with plain axes to be (t, angle, row, column). `flats`
/// may be null.
bool is_plain_series(const ArraySpec& spec, Index angles, const ArraySpec* flats);

/// Joins a table with a row of angles for each scan of a 4-D array. Any other is returned as it is.
StoredArray as_one_list(const StoredArray& angles, const ArraySpec& scans);

/// Converts angles to radians. Those of a series may span many turns, so with no stated unit, the
/// first `views` of them decide.
Numbers in_radians_by_first(const Numbers& angles, std::string unit, Index views);

/// Scans that follow each other in time: the indices of an axis t, or equal runs of one scan's
/// views.
class ScanSeries {
 public:
  /// `angles` has one for each view of the whole series, or is empty if the spec has them.
  ScanSeries(StoredArray whole, Index views_per_volume, Numbers angles,
             const std::vector<Selection>& selections);

  /// The selected part of the axis t, with its times.
  [[nodiscard]] const ArraySpec& times() const { return times_; }
  [[nodiscard]] bool shares_angles() const { return angles_.empty() && !is_cut_; }

  /// Here and below, `t` counts the selected scans.
  [[nodiscard]] StoredArray scan(Index t) const;
  /// Flats and darks with an axis t like the series' are taken for that time, and others for all.
  [[nodiscard]] StoredArray frames(const StoredArray& all, Index t) const;

  /// The number of views before a scan, and in the whole series.
  [[nodiscard]] Index views_before(Index t) const { return kept_.at(t) * views_; }
  [[nodiscard]] Index all_views() const;

 private:
  StoredArray whole_;
  Numbers angles_;
  bool is_cut_;
  Index views_;
  SteppedRange kept_;
  ArraySpec times_;
};

}  // namespace lockstep::io
