#pragma once

#include <optional>

#include "core/array/vec.hpp"
#include "core/io/file.hpp"

namespace lockstep::io {

/// Where a view's pixels are read from. With p = (column, row, 1), that is at the column
/// (`column` . p) / (`scale` . p), and likewise the row.
struct Homography {
  Vec column{1, 0, 0};
  Vec row{0, 1, 0};
  Vec scale{0, 0, 1};

  /// The map that moves a view's content towards later columns and rows.
  static Homography shift(double columns, double rows) { return {{1, 0, -columns}, {0, 1, -rows}}; }
};

/// What is done to a scan's views as they are read. The frames are (frame, row, column).
struct ViewCorrection {
  std::optional<StoredArray> flats;
  std::optional<StoredArray> darks;
  /// The flats were taken at even intervals from the first view to the last, and are interpolated.
  /// Otherwise their median is used.
  bool flats_span_scan = false;
  Numbers gains;                 ///< If it is not empty, a factor for each view.
  std::vector<Homography> maps;  ///< If it is not empty, a map for each view.
};

/// Gives gain (view - dark) / (flat - dark) as float32, or with no flats the views' own values. A
/// pixel whose flat is not above its dark gives 1. Each result then goes through its map, by cubic
/// interpolation, with the nearest value beyond the detector.
StoredArray corrected_views(const StoredArray& views, const ViewCorrection& correction);

}  // namespace lockstep::io
