// Finds the sum of the reconstructed powers that makes an object of one material uniform.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/stages/ct/find_beam_hardening.hpp"

namespace lockstep::ct {
namespace {

double combined_powers(const Powers& weights, const Powers& values) {
  return std::inner_product(weights.begin(), weights.end(), values.begin(), 0.0);
}

enum class Matter : char { unknown, air, object };

/// Takes for the object what exceeds half of its own mean.
std::vector<Matter> segment_object(const PowerImages& images, const Powers& weights) {
  // The first guess weights each pixel by its value, so that the amount of air does not matter.
  double threshold = 0;
  for (int pass = 0; pass < 6; ++pass) {
    double sum = 0, count = 0;
    for (const Powers& pixel : images.pixels) {
      const double value = combined_powers(weights, pixel);
      if (!(value > threshold)) continue;
      sum += (pass == 0 ? value : 1) * value;
      count += pass == 0 ? value : 1;
    }
    if (count > 0) threshold = sum / count / 2;
  }
  std::vector<Matter> matter(images.pixels.size());
  std::ranges::transform(images.pixels, matter.begin(), [&](const Powers& pixel) {
    if (std::isnan(pixel[0])) return Matter::unknown;
    return combined_powers(weights, pixel) > threshold ? Matter::object : Matter::air;
  });
  return matter;
}

/// Whether all that lies within the blur of an edge is of the pixel's own matter.
bool is_clear_of_edges(const std::vector<Matter>& matter, Index side, Index y, Index x) {
  constexpr Index reach = 3;
  if (std::min(y, x) < reach || std::max(y, x) >= side - reach) return false;
  for (Index down = -reach; down <= reach; ++down) {
    for (Index across = -reach; across <= reach; ++across) {
      if (down * down + across * across <= reach * reach + 1 &&
          matter[(y + down) * side + x + across] != matter[y * side + x])
        return false;
    }
  }
  return matter[y * side + x] != Matter::unknown;
}

/// The pixels of a block that are of one matter. Their mean has little of the noise, rings and
/// streaks, which would bias the fit towards polynomials that damp them.
struct MatterBlock {
  Powers sums{};
  double pixels = 0;
  double wanted = 0;
  double departure = 0;  ///< Its mean less the median of those around it, over the object's level.
};

double median_value(Numbers values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Sets the departures. `blocks` has the air and then the object of each place in a square. A
/// median follows a step between two materials, so departures are noise, grains and pores.
void measure_departures(std::vector<MatterBlock>& blocks, Index across, const Powers& weights) {
  const auto mean_of = [&](const MatterBlock& block) {
    return combined_powers(weights, block.sums) / block.pixels;
  };
  Numbers object;
  for (const MatterBlock& block : blocks) {
    if (block.wanted > 0) object.push_back(mean_of(block));
  }
  const double level = median_value(object);
  for (Index i = 0; i < std::ssize(blocks); ++i) {
    if (blocks[i].pixels == 0) continue;
    Numbers around;
    for (Index n = 0; n < 49; ++n) {
      const Index y = i / 2 / across + n / 7 - 3;
      const Index x = i / 2 % across + n % 7 - 3;
      if (std::min(y, x) < 0 || std::max(y, x) >= across) continue;
      if (const MatterBlock& other = blocks[2 * (y * across + x) + i % 2]; other.pixels > 0)
        around.push_back(mean_of(other));
    }
    blocks[i].departure = (mean_of(blocks[i]) - median_value(around)) / level;
  }
}

/// Drops the empty blocks, and those that a grain or a pore sets apart from their surroundings.
void keep_typical_blocks(std::vector<MatterBlock>& blocks) {
  const auto size_of = [](const MatterBlock& block) {
    return std::abs(block.departure) * std::sqrt(block.pixels);
  };
  Numbers sizes;
  for (const MatterBlock& block : blocks) {
    if (block.wanted > 0) sizes.push_back(size_of(block));
  }
  const double limit = 6 * median_value(sizes);
  std::erase_if(blocks, [&](const MatterBlock& block) {
    return block.pixels == 0 || (size_of(block) > limit && std::abs(block.departure) > 0.03);
  });
}

std::vector<MatterBlock> matter_blocks(const PowerImages& images, const Powers& weights) {
  constexpr Index block = 4;
  const std::vector<Matter> matter = segment_object(images, weights);
  const Index side = images.side;
  const Index across = (side + block - 1) / block;
  std::vector<MatterBlock> blocks(2 * across * across);
  Index inside = 0;
  for (Index i = 0; i < side * side; ++i) {
    if (!is_clear_of_edges(matter, side, i / side, i % side)) continue;
    const int object = matter[i] == Matter::object ? 1 : 0;
    MatterBlock& own = blocks[2 * (i / side / block * across + i % side / block) + object];
    for (int n = 0; n < 3; ++n) own.sums[n] += images.pixels[i][n];
    own.pixels += 1;
    own.wanted = object;
    inside += object;
  }
  if (inside < std::max<Index>(200, std::ranges::count(matter, Matter::object) / 5))
    refuse_hardening(
        "the object is too thin or too finely divided to show its cupping, or the scan is too "
        "noisy");
  measure_departures(blocks, across, weights);
  keep_typical_blocks(blocks);
  return blocks;
}

struct PowerFit {
  Powers weights{};
  /// The squared residuals of the object and of air, over the object's pixels.
  double misfit = 0;

  /// Whether the polynomial rises from 0 to the peak, and bends upwards as hardening needs.
  [[nodiscard]] bool undoes_hardening() const {
    for (int i = 0; i <= 16; ++i) {
      const double q = i / 16.0;
      if (!(combined_powers(weights, {1, 2 * q, 3 * q * q}) > 0)) return false;
    }
    return weights[1] + weights[2] > 0.005 * weights[0];
  }
};

/// Fits the first `count` powers by least squares. Singular equations give NaN.
PowerFit fit_powers(const std::vector<MatterBlock>& blocks, int count) {
  std::array<Powers, 3> normal{};
  PowerFit fit;
  for (const MatterBlock& block : blocks) {
    for (int i = 0; i < count; ++i) {
      fit.weights[i] += block.sums[i] * block.wanted;
      for (int j = 0; j < count; ++j) normal[i][j] += block.sums[i] * block.sums[j] / block.pixels;
    }
  }
  // The matrix is positive definite, so Gauss-Jordan elimination needs no pivoting.
  for (int pivot = 0; pivot < count; ++pivot) {
    for (int i = 0; i < count; ++i) {
      const double factor = i == pivot ? 0 : normal[i][pivot] / normal[pivot][pivot];
      for (int j = 0; j < count; ++j) normal[i][j] -= factor * normal[pivot][j];
      fit.weights[i] -= factor * fit.weights[pivot];
    }
  }
  for (int i = 0; i < count; ++i) fit.weights[i] /= normal[i][i];
  double object = 0;
  for (const MatterBlock& block : blocks) {
    const double residual = combined_powers(fit.weights, block.sums) / block.pixels - block.wanted;
    fit.misfit += block.pixels * residual * residual;
    object += block.pixels * block.wanted;
  }
  fit.misfit /= object;
  return fit;
}

/// Sampling alone leaves a misfit of about this, which is therefore no sign of anything.
constexpr double sampling_misfit = 0.002 * 0.002;

/// The fit with no more powers than the blocks call for.
PowerFit simplest_fit(const std::vector<MatterBlock>& blocks) {
  PowerFit best = fit_powers(blocks, 1);
  for (const int count : {2, 3}) {
    const PowerFit fit = fit_powers(blocks, count);
    if (fit.undoes_hardening() && fit.misfit < 0.8 * best.misfit - sampling_misfit) best = fit;
  }
  return best;
}

/// A light core in a dense shell looks like cupping, but a polynomial explains only part of it.
void require_one_material(const std::vector<MatterBlock>& blocks, const PowerFit& fit) {
  constexpr double worst_misfit = 0.05 * 0.05;
  double noise = 0, object = 0;
  for (const MatterBlock& block : blocks) {
    noise += block.pixels * block.departure * block.departure;
    object += block.pixels * block.wanted;
  }
  const double explained = fit_powers(blocks, 1).misfit - fit.misfit;
  const double unexplained = fit.misfit - 1.25 * noise / object - sampling_misfit;
  if (fit.misfit < worst_misfit && (fit.weights[1] == 0 || unexplained < explained / 16)) return;
  refuse_hardening(
      fmt::format("no polynomial makes the slice uniform (the best leaves {:.1f}%), so it has "
                  "several materials or much noise, or its geometry is wrong",
                  100 * std::sqrt(fit.misfit)));
}

}  // namespace

Hardening fit_hardening(const HardeningSlice& slice, std::span<const double> sums) {
  const PowerImages images = reconstruct_powers(slice, sums);
  PowerFit fit{{1, 0, 0}};
  std::vector<MatterBlock> blocks;
  for (int pass = 0; pass < 3; ++pass) {
    blocks = matter_blocks(images, fit.weights);
    fit = simplest_fit(blocks);
  }
  require_one_material(blocks, fit);
  return {fit.weights[1] / fit.weights[0] / images.peak,
          fit.weights[2] / fit.weights[0] / (images.peak * images.peak), images.peak};
}

}  // namespace lockstep::ct
