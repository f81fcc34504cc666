// A Nikon file places the rotation axis in space, relative to the perpendicular from the source to
// the detector. Its signs are those of CIL's NikonDataReader. Vectors here start at the source,
// with x along the mirrored view's columns, y along its rows and z along that perpendicular.

#include "core/io/scanners/nikon_axis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep::io {
namespace {

/// The most that the axis may lean along the beam, and that its shadow may lie off the
/// perpendicular.
constexpr double greatest_lean = 10 * degree;
constexpr double greatest_slant = 30 * degree;
constexpr double least_slant = 1e-6;  ///< A smaller one is rounding.
/// The error in pixels, at the detector's edge, above which views are resampled.
constexpr double greatest_distortion = 0.25;

double norm_of(Vec vector) { return std::sqrt(vector.dot(vector)); }

/// A flat detector that faces the source.
struct Panel {
  double distance;
  double pixel;
  double pixel_height;
  Vec foot;  ///< The column and row of the perpendicular from the source.

  [[nodiscard]] Vec pixel_of(Vec ray) const {
    return foot + Vec{ray.x / pixel, ray.y / pixel_height} * (distance / ray.z);
  }
  [[nodiscard]] Vec ray_to(Vec at) const {
    return {(at.x - foot.x) * pixel, (at.y - foot.y) * pixel_height, distance};
  }
};

/// The map from the pixels of `upright`, whose x, y and z lie along those vectors, to those of
/// `real`.
Homography map_between(const Panel& upright, Vec x, Vec y, Vec z, const Panel& real) {
  const Vec first = upright.ray_to({});
  const Vec by_column = x * upright.pixel;
  const Vec by_row = y * upright.pixel_height;
  const Vec start = x * first.x + y * first.y + z * first.z;
  const auto along = [&](double Vec::* part) {
    return Vec{by_column.*part, by_row.*part, start.*part};
  };
  return {along(&Vec::x) * (real.distance / real.pixel) + along(&Vec::z) * real.foot.x,
          along(&Vec::y) * (real.distance / real.pixel_height) + along(&Vec::z) * real.foot.y,
          along(&Vec::z)};
}

}  // namespace

void set_nikon_axis(ScannerScan& scan, const ScannerSettings& settings, double unit) {
  const auto value = [&](const std::string& key) { return settings.number("XTekCT/" + key); };
  const auto length = [&](const std::string& key) { return unit * value(key).value_or(0); };
  const double source = unit * settings.length("XTekCT/SrcToObject");
  const Vec middle{static_cast<double>(scan.views.spec.extent(2) - 1) / 2,
                   static_cast<double>(scan.views.spec.extent(1) - 1) / 2};
  const Panel real{unit * settings.length("XTekCT/SrcToDetector"), scan.pixel, scan.pixel_height,
                   middle + Vec{length("DetectorOffsetX") / scan.pixel,
                                length("DetectorOffsetY") / scan.pixel_height}};
  const double magnification = real.distance / source;

  // Older files give the axis's shadow at the detector's top and bottom, and newer ones the axis.
  const double top = length("CentreOfRotationTop");
  const double bottom = length("CentreOfRotationBottom");
  const double offset =
      length("ObjectOffsetX") != 0 ? length("ObjectOffsetX") : (top + bottom) / 2 / magnification;
  const double stated_roll = value("ObjectRoll").value_or(0) * degree;
  const double roll = stated_roll != 0
                          ? stated_roll
                          : std::atan2(bottom - top, (2 * middle.y + 1) * scan.pixel_height);
  const double lean = value("ObjectTilt").value_or(0) * degree;
  if (std::abs(lean) > greatest_lean || std::abs(roll) > greatest_slant) {
    throw InputError(fmt::format(
        "its axis is tilted by {:g} degrees and rolled by {:g}, as in laminography; give its "
        "projections as a glob, and their geometry as the input vectors",
        lean / degree, roll / degree));
  }

  const Vec axis{-std::sin(roll), std::cos(lean) * std::cos(roll),
                 -std::sin(lean) * std::cos(roll)};
  const Vec on_axis{-offset, 0, source};
  const Vec nearest = on_axis - axis * on_axis.dot(axis);
  const Vec beam = nearest * (1 / norm_of(nearest));
  const double slant = std::acos(std::min(beam.z, 1.0));
  const Vec corner = real.ray_to({});
  const Vec opposite = real.ray_to(middle * 2);
  const double reach = std::hypot(std::max(-corner.x, opposite.x), std::max(-corner.y, opposite.y));
  if (slant > least_slant && (slant > greatest_slant || reach > 1.5 * real.distance))
    throw InputError(
        fmt::format("its axis is {:g} mm off the beam, which no cone can image", offset));

  Vec center = real.pixel_of(beam);
  if (slant <= least_slant || std::tan(slant) * reach * reach / real.distance <
                                  greatest_distortion * std::min(scan.pixel, scan.pixel_height)) {
    scan.set_cone(source, real.distance);
    if (roll != 0) scan.attributes.set(attribute::tilt, -roll / degree);
  } else {
    // FDK needs a detector that faces the axis. This one has the same middle and magnification.
    Panel upright{norm_of(nearest) * magnification, scan.pixel, scan.pixel_height, {}};
    const Vec across = axis.cross(beam);
    const Vec ray = real.ray_to(middle);
    center = upright.foot =
        middle - upright.pixel_of({ray.dot(across), ray.dot(axis), ray.dot(beam)});
    scan.correction.maps.assign(scan.views.spec.extent(0),
                                map_between(upright, across, axis, beam, real));
    scan.set_cone(norm_of(nearest), upright.distance);
  }
  scan.attributes.set(attribute::center_row, center.y);
  // The offset is exactly 0 until Nikon's software has measured it.
  if (offset != 0) scan.attributes.set(attribute::center, center.x);
}

}  // namespace lockstep::io
