#include "core/stages/phantoms/parallel_scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

constexpr Index calibration_frames = 20;
constexpr double dark_level = 100;

/// An ellipsoid, with lengths in pixels from the volume's centre. `tilt` turns it about z, and `mu`
/// adds to the attenuation per pixel.
struct RotatedEllipsoid {
  double x, y, z, a, b, c, tilt, mu;
};

// A dense shell around a matrix with pores and grains, some of which end within the 16 slices.
constexpr std::array<RotatedEllipsoid, 12> phantom{{{4, -3, 0, 165, 140, 400, 0.35, 0.008},
                                                    {5, -1, 0, 153, 127, 380, 0.35, -0.004},
                                                    {-62, -38, 0, 44, 26, 30, -0.6, -0.004},
                                                    {58, 46, 2, 36, 21, 16, 1.1, 0.003},
                                                    {22, -72, -3, 24, 24, 11, 0, 0.002},
                                                    {-38, 58, 0, 30, 13, 60, 0.2, 0.001},
                                                    {96, -18, 4, 12, 12, 9, 0, -0.004},
                                                    {-108, 4, -4, 9, 9, 9, 0, 0.006},
                                                    {14, 92, 0, 6, 6, 40, 0, 0.006},
                                                    {32, 96, 0, 4, 4, 40, 0, 0.006},
                                                    {46, 98, 0, 3, 3, 40, 0, 0.006},
                                                    {57, 99, 0, 2, 2, 40, 0, 0.006}}};

/// The side of a pixel, in pixels of the default detector.
double pixel_side(Index columns) {
  return static_cast<double>(ScanSize().columns) / static_cast<double>(columns);
}

/// Adds an ellipsoid's chords to one detector row, for the ray x cos(angle) - y sin(angle) = u.
void add_chords(const RotatedEllipsoid& e, double angle, double z, std::span<double> integrals) {
  const double section = 1 - std::pow((z - e.z) / e.c, 2);
  const double reach_squared =
      std::pow(e.a * std::cos(angle + e.tilt), 2) + std::pow(e.b * std::sin(angle + e.tilt), 2);
  const double middle = simulated_center + e.x * std::cos(angle) - e.y * std::sin(angle);
  const double side = pixel_side(std::ssize(integrals));
  for (Index column = 0; column < std::ssize(integrals); ++column) {
    const double u = static_cast<double>(column) * side - middle;
    const double inside = section * reach_squared - u * u;
    if (inside > 0) integrals[column] += 2 * e.mu * e.a * e.b * std::sqrt(inside) / reach_squared;
  }
}

double open_beam(Index pixel, Index columns) {
  const double across = static_cast<double>(pixel % columns) / static_cast<double>(columns) - 0.45;
  return 30000 * (1 - 0.6 * across * across) * (1 + 0.02 * Random(1).normal(pixel));
}

double gain_drift(Index pixel) {
  return Random(2).uniform(pixel) < 0.04 ? 1 + 0.02 * Random(3).normal(pixel) : 1;
}

std::uint16_t detect(double photons, double noise) {
  constexpr double read_variance = 9;
  const double counts = dark_level + photons + std::sqrt(photons + read_variance) * noise;
  return static_cast<std::uint16_t>(std::clamp(std::round(counts), 0.0, 65535.0));
}

ArraySpec frames_spec(const char* axis, Index count, const ScanSize& size) {
  return {DType::uint16,
          {{axis, count}, {"row", size.rows}, {"column", size.columns}},
          {{attribute::unit.name, "counts"}}};
}

Array calibration(double exposure, const Random& noise, const ScanSize& size) {
  Array frames(frames_spec("frame", calibration_frames, size));
  const auto out = frames.writable<std::uint16_t>();
  for (Index i = 0; i < frames.size(); ++i) {
    out[i] =
        detect(exposure * open_beam(i % (size.rows * size.columns), size.columns), noise.normal(i));
  }
  return frames;
}

Array projections(const ScanSize& size) {
  const Index views = size.views;
  const Index rows = size.rows;
  const Index columns = size.columns;
  ArraySpec spec = frames_spec("angle", views, size);

  Numbers angles(views);
  for (Index view = 0; view < views; ++view)
    angles[view] = std::numbers::pi * static_cast<double>(view) / static_cast<double>(views);
  spec.attributes.set(attribute::angles, angles);
  std::vector<double> beam(rows * columns);
  for (Index pixel = 0; pixel < rows * columns; ++pixel) {
    beam[pixel] = open_beam(pixel, columns) * gain_drift(pixel);
  }
  Array scan(spec);
  const auto out = scan.writable<std::uint16_t>();
#pragma omp parallel for
  for (Index line = 0; line < views * rows; ++line) {
    const Index row = line % rows;
    std::vector<double> integrals(columns);
    for (const RotatedEllipsoid& ellipsoid : phantom) {
      add_chords(
          ellipsoid, spec.attributes[attribute::angles][line / rows],
          (static_cast<double>(row) - static_cast<double>(rows - 1) / 2) * pixel_side(columns),
          integrals);
    }
    for (Index column = 0; column < columns; ++column) {
      const Index i = line * columns + column;
      const double zinger = Random(4).uniform(i) < 1e-4 ? 25000 : 0;
      out[i] = detect(beam[row * columns + column] * std::exp(-integrals[column]) + zinger,
                      Random(5).normal(i));
    }
  }
  return scan;
}

}  // namespace

SimulatedScan simulate_parallel_scan(const ScanSize& size) {
  return {projections(size), calibration(1, Random(6), size), calibration(0, Random(7), size)};
}

ArraySpec scan_spec(const std::vector<double>& degrees, Index rows, Index columns) {
  ArraySpec spec{.axes = {{"angle", std::ssize(degrees)}, {"row", rows}, {"column", columns}}};
  Numbers angles = degrees;
  for (double& angle : angles) angle *= degree;
  spec.attributes.set(attribute::angles, angles);
  return spec;
}

std::vector<double> even_angles(Index count, double span) {
  std::vector<double> angles(count);
  for (Index i = 0; i < count; ++i)
    angles[i] = span * static_cast<double>(i) / static_cast<double>(count);
  return angles;
}

Array project_discs(const ArraySpec& scan, double center, const std::vector<Disc>& discs) {
  const Index per_view = scan.stride(0);
  return array_from(scan, [&](Index i) {
    const double angle = scan.attributes[attribute::angles][i / per_view];
    const double u = static_cast<double>(i % scan.extent(2)) - center;
    double integral = 0;
    for (const Disc& disc : discs) {
      const double off = u - disc.x * std::cos(angle) + disc.y * std::sin(angle);
      integral += 2 * disc.mu * std::sqrt(std::max(0.0, disc.radius * disc.radius - off * off));
    }
    return integral;
  });
}

}  // namespace lockstep::ct
