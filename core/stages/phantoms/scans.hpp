#pragma once

#include "core/base/text.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

// Scans from the chords of ellipsoids. They use neither our projector nor its geometry.
namespace lockstep::ct {

/// Its axes are x, y and z. `mu` adds to the attenuation inside.
struct Ellipsoid {
  double x, y, z, a, b, c, mu;
};

/// Exact line integrals in the geometry that the spec's attributes state. A fan's rows all lie at
/// z = 0.
Array project_ellipsoids(const ArraySpec& scan, const std::vector<Ellipsoid>& ellipsoids);

Names simulated_scans();

/// Counts, with their geometry.
ct::SimulatedScan simulate_scan(const std::string& name, std::optional<ct::ScanSize> size);

}  // namespace lockstep::ct
