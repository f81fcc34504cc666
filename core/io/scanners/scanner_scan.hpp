#pragma once

#include "core/io/scanners/corrected_views.hpp"

namespace lockstep::io {

/// The most views that a scanner's file may claim, and the most pixels along a side of one.
constexpr Index most_views = 300'000;
constexpr Index most_pixels = 100'000;

/// A scan as a lab scanner's files describe it.
///
/// Lockstep's coordinates are right-handed if the direction of the columns, crossed with that of
/// the rows, points along the beam, and at a greater angle the source lies further along the
/// columns. Views are mirrored so that both hold with the angles that the scanner recorded.
struct ScannerScan {
  /// The views and the correction's frames, as they are stored.
  StoredArray views;
  bool mirror_rows = false;
  bool mirror_columns = false;

  /// The correction's maps, and everything below, apply to the mirrored views.
  ViewCorrection correction;
  std::optional<double> white_level;
  Numbers degrees;
  double pixel = 0;  ///< On the detector, in mm.
  double pixel_height = 0;
  Attributes attributes;
  Names warnings;

  /// States a cone beam, by the distances from its source in mm.
  void set_cone(double to_axis, double to_detector);
};

/// Adds the scan to a file's arrays under that name. If it is the one to `use`, its white level
/// becomes the file's flats.
void add_scan(FileContents& contents, const std::string& name, const ScannerScan& scan, bool use);

}  // namespace lockstep::io
