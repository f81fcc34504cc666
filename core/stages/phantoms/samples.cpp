// Blurs and spectra come from formulas, not from the stages that will undo them.

#include "core/stages/phantoms/samples.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/array/kspace.hpp"
#include "core/array/make.hpp"
#include "core/base/random.hpp"

namespace lockstep::simulation {
namespace {

using Complex = std::complex<double>;
constexpr double pi = std::numbers::pi;

Array picture(Index height, Index width, const std::function<double(double y, double x)>& value) {
  return array_from(image_spec({height, width}), [&](Index i) {
    const Index row = i / width;
    return value(static_cast<double>(row), static_cast<double>(i % width));
  });
}

/// Adds photon noise to expected counts.
Array counted_photons(const Array& light, std::uint64_t seed) {
  return array_from(light.spec().as(DType::uint16), [&, random = Random(seed)](Index i) {
    return std::max(0.0, std::round(light.at(i) + std::sqrt(light.at(i)) * random.normal(i)));
  });
}

/// Thirty discs, one in each cell of a grid, under uneven light.
Arrays cells() {
  const Random random(11);
  const auto brightness = [&](double y, double x) {
    const auto row = static_cast<Index>(y / 40);
    const auto column = static_cast<Index>(x / 40);
    const auto draw = [&](Index k) { return random.uniform(4 * (6 * row + column) + k); };
    const double distance =
        std::hypot(std::fmod(y, 40) - 16 - 8 * draw(0), std::fmod(x, 40) - 16 - 8 * draw(1));
    return distance < 6 + 7 * draw(2) ? 70 + 30 * draw(3) : 0;
  };
  const Array light = picture(
      200, 240, [&](double y, double x) { return 100 + 0.15 * x + 0.1 * y + brightness(y, x); });
  return {{"data", counted_photons(light, 12)}, {"truth", picture(200, 240, brightness)}};
}

/// Pairs of Gaussian beads, which a Gaussian PSF merges.
Arrays beads() {
  const auto bell = [](double y, double x, double variance) {
    return std::exp(-(y * y + x * x) / (2 * variance)) / (2 * pi * variance);
  };
  const auto scene = [&](double variance) {
    return picture(128, 160, [&, random = Random(21)](double y, double x) {
      double sum = 5;
      for (Index k = 0; k < 48; ++k) {
        const auto draw = [&](Index part) { return random.uniform(k / 2 * 3 + part); };
        const Complex place = Complex(160 * draw(0), 128 * draw(1)) +
                              (k % 2 == 0 ? 3.0 : -3.0) * std::polar(1.0, pi * draw(2));
        sum += 20000 * bell(y - place.imag(), x - place.real(), variance);
      }
      return sum;
    });
  };
  constexpr double blur = 2.5 * 2.5;
  return {{"data", counted_photons(scene(1 + blur), 22)},
          {"truth", scene(1)},
          {"psf", picture(25, 25, [&](double y, double x) { return bell(y - 12, x - 12, blur); })}};
}

/// Noisy, blurred samples of a curve with a step in it.
Arrays linear_system() {
  constexpr Index rows = 300;
  constexpr Index columns = 100;
  const Array matrix = picture(
      rows, columns, [](double y, double x) { return std::exp(-std::abs(y / 3 - x) / 1.5); });
  const Array truth = array_from(image_spec({columns}), [](Index i) {
    return 2 + std::sin(0.2 * static_cast<double>(i)) + (i > 60 ? 2 : 0);
  });
  const Array rhs = array_from(image_spec({rows}), [&, random = Random(31)](Index row) {
    double sum = 0.01 * random.normal(row);
    for (Index i = 0; i < columns; ++i) sum += matrix.at(row * columns + i) * truth.at(i);
    return sum;
  });
  return {{"data", matrix}, {"rhs", rhs}, {"truth", truth}};
}

/// A plaid of rank 4, with some entries replaced.
Arrays plaid(double part, double (*replacement)(double draw)) {
  const Random random(41);
  const Array truth = picture(160, 200, [&](double y, double x) {
    const auto stripe = [&](Index k, double position) {
      return random.normal(64 * k + static_cast<Index>(position / static_cast<double>(4 + k)));
    };
    double sum = 0;
    for (Index k = 0; k < 4; ++k) sum += stripe(2 * k, y) * stripe(2 * k + 1, x);
    return sum;
  });
  const Array data = array_from(truth.spec(), [&, hits = Random(42)](Index i) {
    return hits.uniform(2 * i) < part ? replacement(hits.uniform(2 * i + 1)) : truth.at(i);
  });
  return {{"data", data}, {"truth", truth}};
}

struct Blob {
  double y;  ///< Lengths are in fields of view, from the middle.
  double x;
  double radius;
  double value;
};

std::vector<Blob> body(double phase) {
  return {{0, 0, 0.4, 0.6},
          {0.02, 0, 0.34, -0.3},
          {-0.08, 0.08, 0.1 + 0.025 * std::sin(phase), 0.7},
          {0.16, -0.12, 0.07, 0.4},
          {-0.1, -0.18, 0.035, 0.5},
          {0.2, 0.12, 0.02, 0.7}};
}

/// The discs' Fourier transform, at so many cycles in the field of view.
Complex spectrum_of(const std::vector<Blob>& discs, double ky, double kx) {
  const double k = std::max(std::hypot(ky, kx), 1e-9);
  Complex sum;
  for (const Blob& disc : discs)
    sum += disc.value * disc.radius * j1(2 * pi * k * disc.radius) / k *
           std::polar(1.0, -2 * pi * (ky * disc.y + kx * disc.x));
  return sum;
}

/// A coil's sensitivity is a constant plus a slow wave, which shifts the spectrum.
Complex seen_by(Index coil, Index coils, const std::vector<Blob>& discs, double ky, double kx) {
  const Complex way =
      std::polar(0.7, 2 * pi * static_cast<double>(coil) / static_cast<double>(coils));
  return spectrum_of(discs, ky, kx) +
         Complex(0, 0.9) * spectrum_of(discs, ky - way.imag(), kx - way.real());
}

/// The central lines and about a quarter of the others are measured.
Arrays scan(Index frames, Index coils, Index side, Index central) {
  const auto scale = static_cast<double>(side);
  const auto phase = [&](Index frame) {
    return 2 * pi * static_cast<double>(frame) / static_cast<double>(frames);
  };
  const auto from_middle = [&](Index i) {
    const Index offset = i % side - side / 2;
    return static_cast<double>(offset);
  };
  ArraySpec spec{DType::complex64, {{"t", frames}, {"coil", coils}, {"y", side}, {"x", side}}, {}};
  ArraySpec images{DType::float32, {{"t", frames}, {"y", side}, {"x", side}}, {}};
  for (ArraySpec* one : {&spec, &images}) {
    if (frames == 1) one->axes.erase(one->axes.begin());
  }
  Array data(spec);
  const auto parts = data.writable<float>();
  const Random random(51);
  for (Index i = 0; i < data.size(); ++i) {
    const Index frame = i / (coils * side * side);
    const Index line = i / side % side;
    const double ky = from_middle(line);
    const bool drawn = frames == 1 ? line % 3 == 0
                                   : random.uniform(frame * side + line) <
                                         0.6 * std::pow(1 - 2 * std::abs(ky) / scale, 2);
    if (!drawn && 2 * std::abs(ky) > static_cast<double>(central)) continue;
    const Complex value =
        seen_by(i / (side * side) % coils, coils, body(phase(frame)), ky, from_middle(i));
    const double norm = scale / std::sqrt(1.81 * static_cast<double>(coils));
    parts[2 * i] = static_cast<float>(norm * value.real() + 0.002 * Random(52).normal(2 * i));
    parts[2 * i + 1] =
        static_cast<float>(norm * value.imag() + 0.002 * Random(52).normal(2 * i + 1));
  }
  const Array truth = array_from(images, [&](Index i) {
    double sum = 0;
    for (const Blob& disc : body(phase(i / (side * side))))
      sum += std::hypot(from_middle(i / side) / scale - disc.y, from_middle(i) / scale - disc.x) <
                     disc.radius
                 ? disc.value
                 : 0;
    return sum;
  });
  return {{"data", data}, {"truth", truth}};
}

/// Spokes at the golden angle, a third as many as the image needs.
Arrays radial_scan() {
  constexpr Index coils = 6;
  constexpr Index side = 64;
  constexpr Index spokes = 34;
  constexpr Index readout = 2 * side;
  const Array trajectory = array_from(
      {DType::float32,
       {{"shot", spokes}, {"readout", readout}, {"k", 2}},
       {{attribute::image_size.name, Numbers{side, side}}}},
      [](Index i) {
        const Index spoke = i / 2 / readout;
        const Index along = i / 2 % readout - side;
        const double angle = static_cast<double>(spoke) * pi / std::numbers::phi;
        return static_cast<double>(along) / readout * (i % 2 == 0 ? cos(angle) : sin(angle));
      });
  const double norm = side * side / std::sqrt(1.81 * coils);
  const Array data = array_from(
      {DType::complex64, {{"coil", coils}, {"shot", spokes}, {"readout", readout}}, {}},
      [&, discs = body(0), random = Random(53)](Index i) {
        const Index at = i / 2 % (spokes * readout);
        const Complex value =
            seen_by(i / 2 / (spokes * readout), coils, discs, side * trajectory.at(2 * at + 1),
                    side * trajectory.at(2 * at));
        return norm * (i % 2 == 0 ? value.real() : value.imag()) + 0.1 * random.normal(i);
      });
  return {{"data", data}, {"trajectory", trajectory}, {"truth", scan(1, 1, side, 0).at("truth")}};
}

}  // namespace

const std::vector<SimulatedDataset>& samples() {
  static const std::vector<SimulatedDataset> all{
      {"cells", cells},
      {"beads", beads},
      {"system", linear_system},
      {"corrupted", [] { return plaid(0.05, [](double draw) { return 30 * draw - 15; }); }},
      {"incomplete", [] { return plaid(0.7, [](double /*draw*/) { return std::nan(""); }); }},
      {"kspace", [] { return scan(1, 8, 96, 16); }},
      {"radial", radial_scan},
      {"cine", [] { return scan(8, 4, 64, 6); }}};
  return all;
}

}  // namespace lockstep::simulation
