#pragma once

#include <complex>
#include <numbers>

#include <fmt/ranges.h>

#include "core/base/random.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {

using ComplexValues = std::vector<std::complex<double>>;

inline ComplexValues complex_values(const Array& array) {
  const std::vector<double> parts = values_of(array);
  ComplexValues values(array.size());
  for (Index i = 0; i < array.size(); ++i) values[i] = {parts[2 * i], parts[2 * i + 1]};
  return values;
}

inline double relative_error(const ComplexValues& found, const ComplexValues& truth) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    error += std::norm(found.at(i) - truth[i]);
    size += std::norm(truth[i]);
  }
  return std::sqrt(error / size);
}

inline Array complex_noise(std::vector<Axis> axes, std::uint64_t seed) {
  return random_array({DType::complex64, std::move(axes), {}}, seed, -1, 1);
}

/// Points of which a third crowd around k = 0, with some on the edges of k-space.
inline Array scattered_points(std::vector<Axis> axes, Index dimensions) {
  axes.push_back({"k", dimensions});
  return array_from({DType::float64, axes, {}}, [&, random = Random(5)](Index i) {
    if (i / dimensions % 97 == 0) return i % 2 == 0 ? 0.5 : -0.5;
    return (random.uniform(i) - 0.5) * (i / dimensions % 3 == 0 ? 0.01 : 1);
  });
}

/// exp(-2 pi i k r) for a point and a pixel of an image of that shape.
inline std::complex<double> wave_at(std::span<const double> k, const Shape& shape, Index pixel) {
  double turns = 0;
  for (std::size_t axis = 0; axis < k.size(); ++axis) {
    const Index length = shape[shape.size() - 1 - axis];
    const Index offset = pixel % length - length / 2;
    turns += k[axis] * static_cast<double>(offset);
    pixel /= length;
  }
  return std::polar(1.0, -2 * std::numbers::pi * turns);
}

/// Shapes whose grids are of 3, 4 and 5 times a power of two, with many coils and frames, and with
/// crowded bins.
struct NufftCase {
  Shape image;
  std::vector<Axis> frames;
  Index coils;
  Index samples;

  [[nodiscard]] std::vector<Axis> with(const std::vector<Axis>& last) const {
    std::vector<Axis> axes = frames;
    axes.insert(axes.end(), last.begin(), last.end());
    return axes;
  }
  [[nodiscard]] Array trajectory() const {
    return scattered_points(with({{"readout", samples}}), std::ssize(image));
  }
  [[nodiscard]] std::vector<Axis> image_axes() const {
    std::vector<Axis> axes = with({{"coil", coils}});
    std::ranges::copy(unnamed_axes(image), std::back_inserter(axes));
    return axes;
  }
  [[nodiscard]] ParameterValues size() const {
    return {{"size", fmt::format("{}", fmt::join(image, "x"))}};
  }

  /// A solver's inputs for an exact scan of those images.
  [[nodiscard]] Arrays gridded(Backend& backend, const Array& images) const {
    const Array points = trajectory();
    const Array weights = apply_stage(backend, "density_compensation", points, size());
    const Array values =
        run_stage(backend, "nufft", {{"input", images}, {"trajectory", points}}).outputs[0];
    return {{"input",
             run_stage(backend, "nufft_adjoint",
                       {{"input", values}, {"trajectory", points}, {"weights", weights}}, size())
                 .outputs[0]},
            {"toeplitz", run_stage(backend, "toeplitz_kernel",
                                   {{"input", points}, {"weights", weights}}, size())
                             .outputs[0]}};
  }

  /// Visits each term of the sums, with the offsets of its pixel, its sample and its point.
  template <class Visit>
  void each_term(Visit visit) const {
    const Array points = trajectory();
    const Index pixels = image_spec(image).size();
    for (Index point = 0; point < points.size() / std::ssize(image); ++point) {
      const auto k = points.values<double>().subspan(point * image.size(), image.size());
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        const std::complex<double> wave = wave_at(k, image, pixel);
        for (Index own = point / samples * coils; own < (point / samples + 1) * coils; ++own)
          visit(wave, own * pixels + pixel, own * samples + point % samples, point);
      }
    }
  }
};

inline std::vector<NufftCase> nufft_cases() {
  return {{{16, 16}, {}, 1, 300}, {{45, 7}, {}, 19, 3100},   {{3, 70}, {{"t", 3}}, 2, 200},
          {{1, 1}, {}, 1, 5},     {{8, 16, 5}, {}, 2, 9000}, {{17, 3, 4}, {{"slice", 2}}, 1, 400}};
}

}  // namespace lockstep::test
