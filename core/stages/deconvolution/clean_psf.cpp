// Turns the image of a bead, as a camera or another program stored it, into a PSF.

#include <algorithm>
#include <cmath>

#include "core/array/order.hpp"
#include "core/stages/deconvolution/definitions.hpp"

namespace lockstep::deconvolution {
namespace {

/// A hot pixel is ten times as far above the median as any of its neighbours. So is the core of a
/// sharp PSF, but that lies amid the rest of its light, or has none.
void remove_hot_pixels(std::span<double> psf, const Volumes& shape) {
  Numbers some;
  for (std::size_t i = 0; i < psf.size(); i += (psf.size() / 1000) | 1U) some.push_back(psf[i]);
  const double usual = value_at_rank(some, 0.5);
  for (double& value : some) value = std::abs(value - usual);
  const double noise = 1.4826 * value_at_rank(some, 0.5);
  Numbers mended(psf.begin(), psf.end());
  for (Index i = 0; i < shape.voxels() && noise > 0; ++i) {
    if (psf[i] - usual <= 10 * noise) continue;
    const Index y = i / shape.width % shape.height;
    const Index x = i % shape.width;
    double near = noise;
    for (const auto& [step, inside] : {std::pair(Index{-1}, x > 0),
                                       {1, x + 1 < shape.width},
                                       {-shape.width, y > 0},
                                       {shape.width, y + 1 < shape.height}})
      near = std::max(near, inside ? psf[i + step] - usual : 0);
    if (psf[i] - usual > 10 * near) mended[i] = usual;
  }
  const Index bead = std::ranges::max_element(mended) - mended.begin();
  if (mended[bead] <= usual + 10 * noise) return;
  for (Index i = 0; i < shape.voxels(); ++i) {
    if (mended[i] != psf[i] &&
        std::max(std::abs(i % shape.width - bead % shape.width),
                 std::abs(i / shape.width % shape.height - bead / shape.width % shape.height)) > 4)
      psf[i] = mended[i];
  }
}

/// Centres a PSF whose origin is in a corner. Such a PSF runs on from one end of an axis to the
/// other and is dark in between, unlike one of two lobes or of a vibration.
void unwrap(std::span<double> psf, Index length, Index stride) {
  const bool is_line = length == std::ssize(psf);
  Numbers profile(length, -HUGE_VAL);
  for (Index first = 0; first < std::ssize(psf);) {
    for (double& most : profile) {
      most = std::max(most, std::ranges::max(psf.subspan(first, stride)));
      first += stride;
    }
  }
  const Index peak = std::ranges::max_element(profile) - profile.begin();
  if (length < 4) return;
  // The light falls from the peak to the seam, and on beyond it; a mirror image would not.
  const auto [nearer, beyond, further] =
      peak < length / 2 ? std::array{profile[0], profile.end()[-1], profile.end()[-2]}
                        : std::array{profile.end()[-1], profile[0], profile[1]};
  if (further > beyond || (beyond >= nearer && is_line)) return;
  const double least = std::ranges::min(profile);
  const double ends = std::min(profile.front(), profile.back()) - least;
  if (ends <= 0.01 * (profile[peak] - least) ||
      ends <= 4 * (profile[(peak + length / 2) % length] - least))
    return;
  for (auto block = psf.begin(); block != psf.end(); block += length * stride)
    std::rotate(block, block + (peak + length - length / 2) % length * stride,
                block + length * stride);
}

/// A camera's offset is the same at the edge of the images as further in, whereas a PSF's own tail
/// rises inwards.
void remove_offset(std::span<double> psf, const Volumes& shape) {
  const Index inset = std::min(shape.height, shape.width) / 8;
  if (inset == 0) return;
  Numbers edge;
  Numbers further_in;
  for (Index row = 0; row < shape.depth * shape.height; ++row) {
    const Index y = row % shape.height;
    for (Index x = 0; x < shape.width; ++x) {
      const Index depth = std::min({y, x, shape.height - 1 - y, shape.width - 1 - x});
      if (depth == 0) edge.push_back(psf[row * shape.width + x]);
      if (depth == inset) further_in.push_back(psf[row * shape.width + x]);
    }
  }
  const double offset = value_at_rank(edge, 0.5);
  // The upper half of the noise is intact, even where another program clipped the values at 0.
  const double noise = 1.4826 * (value_at_rank(edge, 0.75) - offset);
  if (std::abs(value_at_rank(further_in, 0.5) - offset) > 0.1 * std::abs(offset) + noise / 4 ||
      offset + 10 * noise >= 0.8 * std::ranges::max(psf))
    return;
  for (double& value : psf) value = value - offset > 3 * noise ? value - offset : 0;
}

}  // namespace

void clean_psf(std::span<double> psf, const Volumes& shape, const Parameters& parameters) {
  if (parameters.choice("psf_cleaning") == "none") return;
  remove_hot_pixels(psf, shape);
  unwrap(psf, shape.width, 1);
  unwrap(psf, shape.height, shape.width);
  unwrap(psf, shape.depth, shape.height * shape.width);
  remove_offset(psf, shape);
}

}  // namespace lockstep::deconvolution
