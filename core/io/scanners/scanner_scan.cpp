#include "core/io/scanners/scanner_scan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/array/scanner_attributes.hpp"
#include "core/io/stamp.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

StoredArray as_pipelines_get(const ScannerScan& scan) {
  const auto mirrored = [&](StoredArray frames) {
    if (scan.mirror_rows) frames = flipped(frames, 1);
    return scan.mirror_columns ? flipped(frames, 2) : frames;
  };
  ViewCorrection correction = scan.correction;
  if (correction.flats) correction.flats = mirrored(*correction.flats);
  if (correction.darks) correction.darks = mirrored(*correction.darks);
  StoredArray views = mirrored(scan.views);
  if (correction.flats || !correction.maps.empty()) views = corrected_views(views, correction);

  ArraySpec spec{views.spec.dtype,
                 {{"angle", views.spec.extent(0)},
                  {"row", views.spec.extent(1), scan.pixel_height},
                  {"column", views.spec.extent(2), scan.pixel}},
                 scan.attributes};
  Numbers angles = scan.degrees;
  for (double& angle : angles) angle *= degree;
  spec.attributes.set(attribute::angles, angles);
  if (correction.flats) {
    spec.attributes.set(attribute::unit, "transmission");
  } else if (is_integer(scan.views.spec.dtype)) {
    spec.attributes.set(attribute::unit, "counts");
  }
  StoredArray described = filled_by(spec, views.fill);
  described.warnings = scan.warnings;
  described.read_unit = views.read_unit;
  described.buffer = views.buffer;
  return described;
}

void add_level(FileContents& contents, const std::string& part, double level) {
  const ArraySpec spec{.attributes = {{attribute::level.name, level}}};
  contents.arrays.push_back(in_memory(array_from(spec, [=](Index) { return level; })));
  contents.arrays.back().name = contents.parts[part] = part;
}

StoredArray constant_frame(double level, ArraySpec views) {
  views.axes[0].size = 1;
  return {.spec = views.as(DType::float32), .read = [=](const Box& box, const Monitor&) {
            return array_from(crop(views.as(DType::float32), box), [=](Index) { return level; });
          }};
}

/// A user's flats or darks, as (frame, row, column).
StoredArray given_frames(const Source& given, const std::string& part, const ArraySpec& views) {
  const Index rows = views.extent(1);
  const Index columns = views.extent(2);
  const Index count = given.spec.size() / (rows * columns);
  const auto frames = with_axes(given, {{"frame", count}, {"row", rows}, {"column", columns}});
  if (!frames || is_complex(given.spec.dtype)) {
    throw InputError(fmt::format("the {} are {}, but the views have {} rows and {} columns", part,
                                 describe(given.spec), rows, columns));
  }
  return {.spec = frames->spec, .read = frames->read_box};
}

}  // namespace

void ScannerScan::set_cone(double to_axis, double to_detector) {
  if (to_detector < to_axis) {
    throw InputError(fmt::format(
        "it puts the detector {:g} mm from the source, and the axis further, at {:g} mm",
        to_detector, to_axis));
  }
  attributes.set(attribute::geometry, "cone");
  attributes.set(attribute::source_distance, to_axis);
  attributes.set(attribute::detector_distance, to_detector);
  attributes.set(attribute::volume, "rows");
}

void add_scan(FileContents& contents, const std::string& name, const ScannerScan& scan, bool use) {
  contents.arrays.push_back(as_pipelines_get(scan));
  contents.arrays.back().name = name;
  if (!use) return;
  if (scan.white_level) {
    add_level(contents, "flats", *scan.white_level);
    add_level(contents, "darks", 0);  // The scanner has subtracted them.
  }
  const Numbers& gains = scan.correction.gains;
  const double greatest_gain = gains.empty() ? 1 : std::ranges::max(gains);
  contents.scan_with_frames = [=, stamp = FileStamp(contents.file)](const Sources& given) {
    ScannerScan changed = scan;
    ViewCorrection& correction = changed.correction;
    if (given.contains("flats")) {
      correction.flats = given_frames(given.at("flats"), "flats", scan.views.spec);
      correction.flats_span_scan = false;
      // They are taken to have the views' shortest exposure.
      for (double& gain : correction.gains) gain /= greatest_gain;
    } else if (scan.white_level) {
      correction.flats = constant_frame(*scan.white_level, scan.views.spec);
    }
    if (given.contains("darks"))
      correction.darks = given_frames(given.at("darks"), "darks", scan.views.spec);
    StoredArray views = as_pipelines_get(changed);
    name_errors(views, stamp.file());
    watch(views, {stamp});
    return views;
  };
}

}  // namespace lockstep::io
