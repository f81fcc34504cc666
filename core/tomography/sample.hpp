#pragma once

#include "core/array/array.hpp"

namespace lockstep::tomography {

struct SimulatedScan {
  Array scan;
  Array flats;
  Array darks;
};

/// The column of the simulated scan's axis; its detector's middle is 191.5.
constexpr double simulated_center = 201.3;

/// 16-bit counts from the analytic line integrals of ellipsoids, with photon noise, zingers, and
/// pixels whose gain drifts after the flats (which makes rings).
SimulatedScan simulate_parallel_scan();

}  // namespace lockstep::tomography
