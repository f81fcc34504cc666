#pragma once

#include <cmath>

#include "core/base/random.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {

/// A scan with pixels of 0.5 mm, which are 0.25 mm at the axis of a fan or a cone.
inline ArraySpec beam_spec(const std::string& beam, const std::vector<double>& degrees, Index rows,
                           Index columns) {
  ArraySpec spec = scan_spec(degrees, rows, columns);
  spec.axes[1].spacing = spec.axes[2].spacing = 0.5;
  spec.attributes.set(attribute::geometry, beam);
  const auto width = static_cast<double>(columns);
  if (beam != "parallel") {
    spec.attributes.set(attribute::source_distance, 10 + width / 2);
    spec.attributes.set(attribute::detector_distance, 20 + width);
  }
  return spec;
}

/// The same scan on a cylinder about the source.
inline ArraySpec curved(ArraySpec scan) {
  scan.attributes.set(attribute::detector_shape, "curved");
  return scan;
}

/// A curved detector so near to the source that 64 columns span 57 degrees.
inline ArraySpec wide_arc(const std::string& beam, const std::vector<double>& degrees, Index rows,
                          Index columns) {
  ArraySpec scan = curved(beam_spec(beam, degrees, rows, columns));
  scan.attributes.set(attribute::source_distance, 16);
  scan.attributes.set(attribute::detector_distance, 32);
  return scan;
}

/// An object with no symmetry, so that a flip or a shift shows.
inline const std::vector<ct::Ellipsoid> ellipsoids{{0.5, -0.4, 0, 5.5, 4.5, 30, 0.1},
                                                   {2.5, 1, 0.5, 1.6, 1.6, 1.6, 0.2}};

/// The attenuation of `ellipsoids`, averaged over each voxel of a volume with that middle.
inline Array ellipsoids_on(const ArraySpec& volume, bool planar, Vec middle = {}) {
  const double voxel = volume.axes[2].spacing;
  return array_from(volume, [&](Index i) {
    const Shape at = volume.position(i);
    double sum = 0;
    for (int part = 0; part < 27; ++part) {
      const auto place = [&](int axis, int third) {
        return voxel * (static_cast<double>(2 * at[axis] + 1 - volume.extent(axis)) / 2 +
                        (third % 3 - 1) / 3.0);
      };
      const Vec p =
          middle + Vec{place(2, part), place(1, part / 3), planar ? 0 : place(0, part / 9)};
      for (const ct::Ellipsoid& e : ellipsoids)
        sum +=
            std::hypot((p.x - e.x) / e.a, (p.y - e.y) / e.b, (p.z - e.z) / e.c) < 1 ? e.mu / 27 : 0;
    }
    return sum;
  });
}

/// The relative L2 error of a whole array.
inline double error_of(const Array& ours, const Array& truth) {
  return judge(ours, truth, {}).relative_l2;
}

/// The error after a blur. A sharp edge between samples aliases, which says nothing of scale or
/// position.
inline double smooth_error(const Array& ours, const Array& truth) {
  const auto blurred = [cpu = open_here("cpu64")](const Array& image) {
    return apply_stage(*cpu, "gaussian", image, {{"sigma", 1.5}});
  };
  return error_of(blurred(ours), blurred(truth));
}

inline const std::vector<Disc> rod{{0, 0, 40, 0.01}, {14, 8, 9, 0.01}, {-10, -20, 5, 0.02}};

inline Arrays uniform_scan(Index views, Index rows, Index columns, DType dtype = DType::float32,
                           double top = 1) {
  return {
      {"input", random_array(scan_spec(even_angles(views), rows, columns).as(dtype), 5, 0, top)}};
}

inline Arrays noise_scan(const std::vector<double>& degrees, Index rows, Index columns,
                         double scale = 1) {
  return {{"input", random_array(scan_spec(degrees, rows, columns), 7, -0.2 * scale, scale)}};
}

inline std::vector<double> scattered_angles(Index count) {
  std::vector<double> angles(count);
  for (Index i = 0; i < count; ++i) angles[i] = 900 * Random(8).uniform(i) - 400;
  return angles;
}

inline std::vector<double> whole_turn_inclusive(Index steps) {
  std::vector<double> angles = even_angles(steps, 360);
  angles.push_back(360);
  return angles;
}

}  // namespace lockstep::test
