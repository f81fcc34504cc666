#pragma once

#include "core/array/array.hpp"

namespace lockstep::ct {

struct SimulatedScan {
  Array scan;
  Array flats;
  Array darks;
};

struct ScanSize {
  Index views = 480;
  Index rows = 16;
  Index columns = 384;
};

/// The column of the simulated scan's axis at the usual size, where the detector's middle is 191.5.
constexpr double simulated_center = 201.3;

/// Simulates 16-bit counts from the analytic line integrals of ellipsoids, with photon noise,
/// zingers, and pixels whose gain drifts after the flats (which makes rings). The object grows with
/// the detector's width.
SimulatedScan simulate_parallel_scan(const ScanSize& size = {});

ArraySpec scan_spec(const std::vector<double>& degrees, Index rows, Index columns);

/// `count` angles from 0 in steps of `span` / `count`, in degrees.
std::vector<double> even_angles(Index count, double span = 180);

struct Disc {
  double x, y, radius, mu;
};

/// The exact line integrals of discs about an axis at column `center`, the same in every row.
Array project_discs(const ArraySpec& scan, double center, const std::vector<Disc>& discs);

}  // namespace lockstep::ct
