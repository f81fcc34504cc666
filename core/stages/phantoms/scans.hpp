#pragma once

#include "core/base/text.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

// These scans are computed from the chords of ellipsoids. They use neither the projector nor its
// geometry, and so can test them.
namespace lockstep::ct {

/// An ellipsoid at (x, y, z) with the semi-axes a, b and c along x, y and z. `mu` adds to the
/// attenuation inside it.
struct Ellipsoid {
  double x, y, z, a, b, c, mu;
};

/// Exact line integrals in the geometry that the spec's attributes state. A fan's rows all lie at
/// z = 0.
Array project_ellipsoids(const ArraySpec& scan, const std::vector<Ellipsoid>& ellipsoids);

Names simulated_scans();

/// Simulates the counts, flats and darks of a named scan, with its geometry in their attributes.
ct::SimulatedScan simulate_scan(const std::string& name, std::optional<ct::ScanSize> size);

}  // namespace lockstep::ct
