#pragma once

#include "core/text.hpp"
#include "core/tomography/sample.hpp"

// Scans from the chords of ellipsoids. They use neither our projector nor its geometry.
namespace lockstep::beams {

/// Its axes are x, y and z. `mu` adds to the attenuation inside.
struct Ovoid {
  double x, y, z, a, b, c, mu;
};

/// Exact line integrals in the geometry that the spec's attributes state. A fan's rows all lie at
/// z = 0.
Array project_ovoids(const ArraySpec& scan, const std::vector<Ovoid>& ovoids);

Names simulated_scans();

/// Counts, with their geometry.
tomography::SimulatedScan simulate_scan(const std::string& name,
                                        std::optional<tomography::ScanSize> size);

}  // namespace lockstep::beams
