#include "core/stages/phantoms/scans.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

struct Scanner {
  const char* name;
  const char* beam;
  ct::ScanSize usual;
  double source;  ///< This and the next two are in millimetres.
  double detector;
  double width;
  double shift;  ///< The axis's offset in detector widths, for a pipeline to find.
};

constexpr std::array<Scanner, 5> scanners{
    {{"ct-fan", "fan", {540, 1, 384}, 200, 400, 120, 0.011},
     {"ct-cone", "cone", {180, 64, 96}, 200, 400, 120, 0.011},
     {"ct-sparse", "fan", {25, 1, 128}, 200, 400, 120, 0},
     {"ct-htc2022", "fan", {360, 1, 560}, 410.66, 553.74, 112, 0},
     {"ct-phase", "parallel", {300, 16, 256}, 0, 0, 0.512, 0.011}}};

using Triple = std::array<double, 3>;

double chord(const Ellipsoid& e, const Triple& from, const Triple& along) {
  const Triple p{(from[0] - e.x) / e.a, (from[1] - e.y) / e.b, (from[2] - e.z) / e.c};
  const Triple d{along[0] / e.a, along[1] / e.b, along[2] / e.c};
  const auto inner = [](const Triple& u, const Triple& v) {
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
  };
  const double discriminant = inner(p, d) * inner(p, d) - inner(d, d) * (inner(p, p) - 1);
  return discriminant > 0 ? 2 * std::sqrt(discriminant * inner(along, along)) / inner(d, d) : 0;
}

/// A body of that radius with holes and grains, whose thickest line integral is about `depth`.
std::vector<Ellipsoid> porous_body(double radius, double height, double depth) {
  std::vector<Ellipsoid> parts{{0, 0, 0, 1, 0.85, 1, 1},
                               {-0.42, -0.2, 0, 0.24, 0.16, 0.4, -1},
                               {0.36, 0.3, 0.1, 0.22, 0.22, 0.3, 1},
                               {0.3, -0.42, -0.1, 0.12, 0.2, 0.25, -0.4},
                               {-0.3, 0.42, 0, 0.1, 0.1, 0.12, -1},
                               {0.72, -0.05, 0, 0.05, 0.05, 0.07, 2},
                               {0, 0.05, 0.55, 0.3, 0.3, 0.1, 0.8},
                               {0, -0.1, -0.55, 0.3, 0.3, 0.1, -0.8}};
  for (Ellipsoid& e : parts)
    e = {e.x * radius,
         e.y * radius,
         e.z * height,
         e.a * radius,
         e.b * radius,
         e.c * height,
         e.mu * depth / (2 * radius)};
  return parts;
}

/// The transmission after propagation, by the transport of intensity: (1 - strength laplacian)
/// transmission.
Array propagated(const Array& transmission, double strength) {
  const ArraySpec& spec = transmission.spec();
  return array_from(spec, [&](Index i) {
    double curvature = 0;
    for (const int axis : {1, 2}) {
      const Index step = spec.stride(axis);
      const Index at = i / step % spec.extent(axis);
      if (at > 0) curvature += transmission.at(i - step) - transmission.at(i);
      if (at + 1 < spec.extent(axis)) curvature += transmission.at(i + step) - transmission.at(i);
    }
    return transmission.at(i) - strength * curvature;
  });
}

Array exposed(ArraySpec spec, std::uint64_t seed,
              const std::function<double(Index)>& transmission) {
  spec.dtype = DType::uint16;
  spec.attributes.set(attribute::unit, "counts");
  return array_from(spec, [&, frame = spec.stride(0)](Index i) {
    const double photons =
        std::max(0.0, 30000 * (1 + 0.02 * Random(1).normal(i % frame)) * transmission(i));
    return std::clamp(std::round(100 + photons + std::sqrt(photons + 9) * Random(seed).normal(i)),
                      0.0, 65535.0);
  });
}

}  // namespace

Array project_ellipsoids(const ArraySpec& scan, const std::vector<Ellipsoid>& ellipsoids) {
  const Attributes& known = scan.attributes;

  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const double source = known[attribute::source_distance].value_or(0);
  const double detector = known[attribute::detector_distance].value_or(0);
  const double tilt = known[attribute::tilt].value_or(0) * degree;
  const double center = known[attribute::center].value_or(static_cast<double>(columns - 1) / 2);
  const double level = known[attribute::center_row].value_or(static_cast<double>(rows - 1) / 2);
  const double row_pitch = known[attribute::geometry] == "fan" ? 0 : scan.axes[1].spacing;
  const bool curved = known[attribute::detector_shape] == "curved";
  return array_from(scan, [&](Index i) {
    const Index row = i / columns % rows;
    const double across = (static_cast<double>(i % columns) - center) * scan.axes[2].spacing;
    const double down = (static_cast<double>(row) - level) * row_pitch;
    const double u = curved ? detector * std::sin(across / detector)
                            : across * std::cos(tilt) - down * std::sin(tilt);
    const double ahead = curved ? detector * std::cos(across / detector) : detector;
    const double z = across * std::sin(tilt) + down * std::cos(tilt);
    const double c = std::cos(known[attribute::angles][i / (rows * columns)]);
    const double s = std::sin(known[attribute::angles][i / (rows * columns)]);
    const Triple from = source > 0 ? Triple{source * s, source * c, 0} : Triple{u * c, -u * s, z};
    const Triple along =
        source > 0 ? Triple{u * c - ahead * s, -u * s - ahead * c, z} : Triple{s, c, 0};
    double integral = 0;
    for (const Ellipsoid& ellipsoid : ellipsoids)
      integral += ellipsoid.mu * chord(ellipsoid, from, along);
    return integral;
  });
}

Names simulated_scans() { return names_of(scanners); }

ct::SimulatedScan simulate_scan(const std::string& name, std::optional<ct::ScanSize> size) {
  const Scanner& scanner = *find_named(scanners, name);
  const auto [views, rows, columns] = size.value_or(scanner.usual);
  const bool phase = scanner.source == 0;
  const auto count = static_cast<double>(columns);
  const double pixel = scanner.width / count;
  ArraySpec spec = ct::scan_spec(ct::even_angles(views, phase ? 180 : 360), rows, columns);
  spec.axes[1].spacing = spec.axes[2].spacing = pixel;
  spec.attributes.set(attribute::geometry, scanner.beam);
  spec.attributes.set(phase ? attribute::energy : attribute::source_distance,
                      phase ? 25 : scanner.source);
  spec.attributes.set(phase ? attribute::distance : attribute::detector_distance,
                      phase ? 50 : scanner.detector);

  ArraySpec shifted = spec;
  shifted.attributes.set(attribute::center, (count - 1) / 2 + scanner.shift * count);
  const double scale = pixel * (phase ? 1 : scanner.source / scanner.detector);
  const Array integrals = project_ellipsoids(
      shifted,
      porous_body(0.42 * count * scale, (phase ? 20 : 0.4) * static_cast<double>(rows) * scale,
                  phase ? 0.1 : 1.5));
  Array transmission = array_from(spec, [&](Index i) { return std::exp(-integrals.at(i)); });
  // The strength is wavelength * distance * (delta / beta = 200) / (4 pi pixel^2).
  if (phase)
    transmission = propagated(transmission,
                              1.23984e-6 / 25 * 50 * 200 / (4 * std::numbers::pi * pixel * pixel));
  const ArraySpec frames{.axes = {{"frame", 20}, spec.axes[1], spec.axes[2]}};
  return {exposed(spec, 2, [&](Index i) { return transmission.at(i); }),
          exposed(frames, 3, [](Index) { return 1.0; }),
          exposed(frames, 4, [](Index) { return 0.0; })};
}

}  // namespace lockstep::ct
