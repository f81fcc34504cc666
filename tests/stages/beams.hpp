#pragma once

#include "core/stages/ct/geometry.hpp"
#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {

/// With pixels of 0.5 mm, which at the axis of a fan or a cone are 0.25 mm.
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

/// Nothing about it is symmetric, so a flip or a shift shows.
inline const std::vector<ct::Ellipsoid> eggs{{0.5, -0.4, 0, 5.5, 4.5, 30, 0.1},
                                             {2.5, 1, 0.5, 1.6, 1.6, 1.6, 0.2}};

/// Their attenuation, averaged over each voxel of a volume with that middle.
Array eggs_on(const ArraySpec& volume, bool planar, Vec middle = {});

/// Relative L2, of whole arrays.
double error_of(const Array& ours, const Array& truth);

std::vector<Suite> scan_preparation_suites();
std::vector<Suite> scan_correction_suites();
std::vector<Suite> projection_suites();

Suite remove_rings_suite();

}  // namespace lockstep::test
