#include "core/stages/deconvolution/measured_psf.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::deconvolution {
namespace {

/// The light before a position, by a cubic through the sums at the four nearest edges of voxels.
double light_before(const Numbers& sums, double position) {
  const Index last = std::ssize(sums) - 1;
  position = std::clamp(position, 0.0, static_cast<double>(last));
  const auto edge = static_cast<Index>(position);
  const double t = position - static_cast<double>(edge);
  const auto at = [&](Index step) { return sums[std::clamp<Index>(edge + step, 0, last)]; };
  return (t + 1) * (t - 2) * ((t - 1) * at(0) - t * at(1)) / 2 +
         t * (t - 1) * ((t + 1) * at(2) - (t - 2) * at(-1)) / 6;
}

Numbers resample_axis(const Numbers& psf, Index length, Index stride, double ratio, double peak) {
  const Index count = resampled_length(length, ratio);
  // Voxel i lies from i to i + 1.
  const double first = peak + 0.5 - ratio * (0.5 + std::ceil((peak + 0.5) / ratio - 0.5));
  Numbers result(psf.size() / length * count);
  Numbers sums(length + 1);
  for (Index line = 0; line < std::ssize(psf) / length; ++line) {
    const auto offset = [&](Index size, Index i) {
      return (line / stride * size + i) * stride + line % stride;
    };
    for (Index i = 0; i < length; ++i) sums[i + 1] = sums[i] + psf[offset(length, i)];
    for (Index i = 0; i < count; ++i) {
      const double from = first + ratio * static_cast<double>(i);
      result[offset(count, i)] =
          std::max(0.0, light_before(sums, from + ratio) - light_before(sums, from));
    }
  }
  return result;
}

}  // namespace

Numbers cleaned_channel(const Array& psf, const Volumes& shape, Index channel,
                        const Parameters& parameters) {
  Numbers values(shape.voxels());
  psf.read(channel * shape.voxels(), values);
  if (count_not_finite(psf) > 0 || std::ranges::max(values) <= 0) refuse_psf();
  clean_psf(values, shape, parameters);
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

std::array<double, 3> peak_position(const Numbers& psf, const Volumes& shape, double level) {
  const double least = level * std::ranges::max(psf);
  std::array<double, 3> moments{};
  double mass = 0;
  for (Index i = 0; i < shape.voxels(); ++i) {
    if (psf[i] < least) continue;
    mass += psf[i];
    const Shape at{i / shape.width / shape.height, i / shape.width % shape.height, i % shape.width};
    for (const int axis : {0, 1, 2}) moments[axis] += psf[i] * static_cast<double>(at[axis]);
  }
  for (double& moment : moments) moment /= mass;
  return moments;
}

Index resampled_length(Index length, double ratio) {
  if (ratio == 1) return length;
  return static_cast<Index>(std::ceil(static_cast<double>(length) / ratio)) + 1;
}

Numbers resample_psf(Numbers psf, const Volumes& shape, const std::array<double, 3>& ratios) {
  // A centroid of what exceeds a level moves smoothly as the peak moves between voxels.
  Numbers core = psf;
  for (const double level = 0.3 * std::ranges::max(psf); double& value : core)
    value = std::max(0.0, value - level);
  const std::array<double, 3> peak = peak_position(core, shape, 0);
  const Shape lengths{shape.depth, shape.height, shape.width};
  Index stride = 1;
  for (const int axis : {2, 1, 0}) {
    if (ratios[axis] != 1)
      psf = resample_axis(psf, lengths[axis], stride, ratios[axis], peak[axis]);
    stride *= resampled_length(lengths[axis], ratios[axis]);
  }
  return psf;
}

}  // namespace lockstep::deconvolution
