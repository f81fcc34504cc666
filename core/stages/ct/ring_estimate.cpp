// Tells one row's stripes from its object, as the definition of remove_rings says.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/array/order.hpp"
#include "core/stages/ct/remove_rings.hpp"

namespace lockstep::ct {
namespace {

using Profile = std::vector<double>;
using BySector = std::array<double, Sectors::most>;

/// The greatest of the values within one place of `at`.
double greatest_near(const Profile& values, Index at) {
  return *std::max_element(values.begin() + std::max<Index>(at - 1, 0),
                           values.begin() + std::min(at + 2, std::ssize(values)));
}

struct Consensus {
  Profile value;
  Profile error;
};

/// The interquartile mean of each place's sectors, and its standard error from their winsorised
/// scatter.
Consensus consensus_of(Index places, const auto& of_sector) {
  constexpr Index count = Sectors::most;
  Consensus result{Profile(places), Profile(places)};
  for (Index i = 0; i < places; ++i) {
    BySector values{};
    for (Index k = 0; k < count; ++k) {
      values[k] = of_sector(i, k);
      for (Index j = k; j > 0; --j) {
        const double low = std::min(values[j - 1], values[j]);
        values[j] = std::max(values[j - 1], values[j]);
        values[j - 1] = low;
      }
    }
    double mean = 0;
    for (Index k = count / 4; k < 3 * count / 4; ++k) mean += 2 * values[k] / count;
    double squares = 0;
    for (Index k = 0; k < count; ++k) {
      const double off = values[std::clamp(k, count / 4, 3 * count / 4 - 1)] - mean;
      squares += off * off;
    }
    result.value[i] = mean;
    result.error[i] = 2 * std::sqrt(squares / (count * (count - 1)));
  }
  return result;
}

/// Minimises the sum of weight (target - second difference of x)^2 + x^2, by an LDL' factorisation
/// of its five bands.
Profile solve_smoother(const Profile& target, const Profile& weight) {
  constexpr std::array<double, 3> stencil{1, -2, 1};
  const Index count = std::ssize(target) + 2;
  std::vector<std::array<double, 3>> bands(count + 2, {1, 0, 0});
  Profile x(count + 2);
  for (Index i = 0; i + 2 < count; ++i) {
    for (Index a = 0; a < 3; ++a) {
      x[i + a] += stencil[a] * weight[i] * target[i];
      for (Index b = a; b < 3; ++b) bands[i + a][b - a] += stencil[a] * stencil[b] * weight[i];
    }
  }
  for (Index i = 0; i < count; ++i) {
    const auto [pivot, first, second] = bands[i];
    bands[i + 1][0] -= first * first / pivot;
    bands[i + 1][1] -= first * second / pivot;
    bands[i + 2][0] -= second * second / pivot;
    x[i + 1] -= first / pivot * x[i];
    x[i + 2] -= second / pivot * x[i];
  }
  for (Index i = count - 1; i >= 0; --i)
    x[i] = (x[i] - bands[i][1] * x[i + 1] - bands[i][2] * x[i + 2]) / bands[i][0];
  x.resize(count);
  return x;
}

class RingEstimate {
 public:
  RingEstimate(std::span<const double> measures, Index sectors, double center,
               std::span<ColumnInterpolation> repairs)
      : columns_(std::ssize(repairs)),
        doubled_center_(std::llround(2 * std::clamp(center, -1e9, 1e9))),
        repairs_(repairs),
        means_(columns_),
        roughness_(columns_),
        dead_(columns_) {
    for (Index c = 0; c < columns_; ++c) {
      std::copy_n(&measures[c * (sectors + 1)], sectors, means_[c].begin());
      roughness_[c] = measures[c * (sectors + 1) + sectors];
    }
  }

  /// A pixel may be stuck, or flicker. Behind an opaque rod, a run of columns is still too.
  void find_dead_columns() {
    Profile usual(columns_);
    for (Index c = 0; c < columns_; ++c) usual[c] = median_near(roughness_, c, 5);
    Profile stuck(columns_);
    Profile flickers(columns_);
    for (Index c = 0; c < columns_; ++c) {
      const double before = usual[inside(c - 5)];
      const double after = usual[inside(c + 5)];
      const auto calmest = [&](Index side) {
        return std::min(roughness_[inside(c + side)], roughness_[inside(c + 2 * side)]);
      };
      stuck[c] = 10 * roughness_[c] < std::min(before, after) ? 1 : 0;
      flickers[c] = roughness_[c] > 3 * std::max({before, after, calmest(-1), calmest(1)}) ? 1 : 0;
    }
    for (Index c = 0; c < columns_; ++c) {
      const bool alone = stuck[inside(c - 1)] + stuck[inside(c + 1)] == 0;
      dead_[c] = (stuck[c] > 0 && (alone || opposite(stuck, c).value_or(0) == 0)) ||
                 (flickers[c] > 0 && opposite(flickers, c).value_or(0) == 0);
    }
    apply_repairs();
  }

  /// A pixel whose response is not linear stands out by another amount in each sector.
  void find_erratic_columns() {
    Profile typical(columns_ - 2);
    for (Index c = 1; c + 1 < columns_; ++c) typical[c - 1] = std::abs(bend(c, c % Sectors::most));
    const double floor = 2 * value_at_rank(typical, 0.5);
    Profile height(columns_);  // How far each column stands out in half of the sectors.
    for (Index c = 1; c + 1 < columns_; ++c) {
      BySector sizes{};
      for (Index k = 0; k < Sectors::most; ++k) sizes[k] = std::abs(bend(c, k));
      if (std::ranges::max(sizes) <= 2 * floor) continue;
      std::ranges::sort(sizes);
      height[c] = sizes[Sectors::most / 2];
    }
    for (Index c = 3; c + 3 < columns_; ++c) {
      if (height[c] <= 4 * floor ||
          opposite(height, c).value_or(0) > std::max(height[c] / 5, 2 * floor))
        continue;
      Index sectors = 0;
      for (Index k = 0; k < Sectors::most; ++k) {
        const double around = std::max(std::abs(bend(c - 2, k)), std::abs(bend(c + 2, k)));
        // A spike bends both of its neighbours back by half as much, where a step bends one.
        const double own = bend(c, k);
        const bool spike = 4 * std::max(own * bend(c - 1, k), own * bend(c + 1, k)) < -own * own;
        sectors += spike && std::abs(own) > 4 * (around + floor) ? 1 : 0;
      }
      if (2 * sectors >= Sectors::most) dead_[c] = true;
    }
    apply_repairs();
  }

  /// The axis may lean, so a round object's edges say where it is in this row.
  void follow_the_axis() {
    Profile jumps = find_jumps();
    // Single columns, as at the borders of a detector's chips, can mirror each other about any
    // place.
    for (Index i = 0; i + 2 < columns_; ++i) {
      if (3 * std::abs(jumps[i] + jumps[i + 1]) < std::abs(jumps[i])) jumps[i] = jumps[i + 1] = 0;
    }
    const Index reach = 4 + columns_ / 128;
    const auto match = [&](Index doubled) {
      double sum = 0;
      // A stripe's own two edges are close together, and do not count.
      for (Index i = std::max<Index>(0, doubled - columns_ + 1);
           2 * (i + reach) < doubled && i + 1 < columns_; ++i) {
        const double other = jumps[doubled - 1 - i];
        if (jumps[i] * other < 0) sum += std::min(std::abs(jumps[i]), std::abs(other));
      }
      return sum;
    };
    double best = 2 * match(doubled_center_);
    const Index stated = doubled_center_;
    for (Index doubled = stated - reach; doubled <= stated + reach; ++doubled) {
      const double score = match(doubled);
      if (score <= best) continue;
      best = score;
      doubled_center_ = doubled;
    }
  }

  void level_wide_stripes(Index widest) {
    const Profile strong = find_jumps();
    const auto is_mirrored = [&](Index i) -> std::optional<bool> {
      const Index mirror = doubled_center_ - 1 - i;
      if (mirror < 0 || mirror + 1 >= columns_) return std::nullopt;
      for (Index m = std::max<Index>(mirror - 1, 0); m <= mirror + 1 && m + 1 < columns_; ++m) {
        if (jumps_[m] * jumps_[i] < 0 &&
            std::abs(jumps_[m]) > std::max(std::abs(jumps_[i]) / 5, 3 * jump_errors_[m]))
          return true;
      }
      return false;
    };
    for (Index i = 0; i + 1 < columns_; ++i) {
      if (strong[i] == 0) continue;
      const Index end = end_of_stripe(i, widest);
      // Where the other side is off the detector, a wide stripe could be a tube's wall.
      const bool wide = end > i + 1;
      if (end < 0 || (is_mirrored(i).value_or(wide) || is_mirrored(end).value_or(wide))) continue;
      for (Index c = i + 1; c <= end; ++c) {
        const double offset = (jumps_[i] - jumps_[end]) / 2;
        repairs_[c].offset += offset;
        for (double& mean : means_[c]) mean -= offset;
      }
      if (!wide) dead_[end] = true;
      i = end;
    }
    apply_repairs();
  }

  void level_gains() {
    const Index count = columns_ - 2;
    const auto [bends, errors] =
        consensus_of(count, [&](Index i, Index k) { return bend(i + 1, k); });
    // The median of a normal variable's square is 0.455 times its variance.
    Profile surplus;
    const std::vector<bool> layered = find_layers(bends);
    for (Index i = 0; i < count; ++i) {
      if (!layered[i]) surplus.push_back(bends[i] * bends[i] / 0.455 - errors[i] * errors[i]);
    }
    const double variance = surplus.size() < 4 ? 0 : value_at_rank(surplus, 0.5);
    if (!(variance > 0)) return;

    Profile excess(columns_);  // The part of each bend that gains and errors do not explain.
    Profile smooth(count);
    for (Index i = 0; i < count; ++i) {
      excess[i + 1] =
          std::max(0.0, std::abs(bends[i]) - 2 * std::sqrt(variance + errors[i] * errors[i]));
      for (Index j = i - 4; j <= i + 4; ++j)
        smooth[i] += bends[std::clamp<Index>(j, 0, count - 1)] / 9;
    }
    // A gain error's variance is a sixth of its second difference's. Beside the error, a bend may
    // hold the object's own curvature, or a round object's edge.
    Profile weights(count);
    for (Index i = 0; i < count; ++i) {
      const double curvature = 2 * median_near(smooth, i, 4);
      const double own = greatest_near(excess, i + 1);
      const double edge = 10 * std::min(own, opposite(excess, i + 1).value_or(own));
      weights[i] = variance / 6 /
                   (errors[i] * errors[i] + 0.01 * variance + curvature * curvature + edge * edge);
    }
    const Profile gains = solve_smoother(bends, weights);
    for (Index c = 0; c < columns_; ++c) repairs_[c].offset += gains[c];
  }

 private:
  [[nodiscard]] Index inside(Index column) const {
    return std::clamp<Index>(column, 0, columns_ - 1);
  }

  [[nodiscard]] double bend(Index c, Index sector) const {
    return means_[c - 1][sector] - 2 * means_[c][sector] + means_[c + 1][sector];
  }

  /// The greatest value about a column's mirror image; nothing if that is off the detector.
  [[nodiscard]] std::optional<double> opposite(const Profile& values, Index column) const {
    const Index mirror = doubled_center_ - column;
    return mirror == inside(mirror) ? std::optional(greatest_near(values, mirror)) : std::nullopt;
  }

  /// Marks the stretches of bends that mostly have the signs of their mirror images, as round
  /// layers do.
  [[nodiscard]] std::vector<bool> find_layers(const Profile& bends) const {
    constexpr Index reach = 20;
    const Index count = std::ssize(bends);
    std::vector<bool> layered(count);
    Shape agreed(count + 1);  // Running sums of the signs that agree.
    for (Index doubled = doubled_center_ - 1; doubled <= doubled_center_ + 1; ++doubled) {
      for (Index i = 0; i < count; ++i) {
        const Index mirror = doubled - 2 - i;
        const double product = mirror >= 0 && mirror < count ? bends[i] * bends[mirror] : 0;
        agreed[i + 1] =
            agreed[i] + static_cast<Index>(product > 0) - static_cast<Index>(product < 0);
      }
      for (Index i = 0; i < count; ++i) {
        if (agreed[std::min(count, i + reach + 1)] - agreed[std::max<Index>(0, i - reach)] >
            3 * reach / 4)
          layered[i] = true;
      }
    }
    return layered;
  }

  /// Jump i lies between columns i and i + 1, and is the slope there less the slopes around.
  /// Returns those beyond five errors, with 0 for the rest.
  Profile find_jumps() {
    const Index count = columns_ - 1;
    const Consensus slopes =
        consensus_of(count, [&](Index i, Index k) { return means_[i + 1][k] - means_[i][k]; });
    Profile changes(count);
    for (Index i = 1; i < count; ++i) changes[i] = std::abs(slopes.value[i] - slopes.value[i - 1]);
    jump_errors_.resize(count);
    jumps_.resize(count);
    Profile strong(count);
    double spread = 0;
    for (Index i = 0; i < count; ++i) {
      // The median of a change is 0.674 of its deviation, which is root 3 of a slope's.
      if (i % 8 == 0)
        spread = 0.856 * median_near(changes, std::min(i + 4, count - 1), longest_median_reach);
      jumps_[i] = slopes.value[i] - median_near(slopes.value, i, 3);
      jump_errors_[i] = std::sqrt(spread * spread + slopes.error[i] * slopes.error[i]);
      if (std::abs(jumps_[i]) > 5 * jump_errors_[i]) strong[i] = jumps_[i];
    }
    return strong;
  }

  /// The first jump that cancels two thirds of jump i, or -1.
  [[nodiscard]] Index end_of_stripe(Index i, Index widest) const {
    for (Index j = i + 1; j <= i + widest && j + 1 < columns_; ++j) {
      if (3 * std::abs(jumps_[i] + jumps_[j]) < std::abs(jumps_[i]) &&
          std::abs(jumps_[j]) > 3 * jump_errors_[j])
        return j;
    }
    return -1;
  }

  /// Interpolates the dead columns' means, as their views will be.
  void apply_repairs() {
    std::vector<Index> live;
    for (Index c = 0; c < columns_; ++c) {
      if (!dead_[c]) live.push_back(c);
    }
    bridge_gaps(live, repairs_);
    for (Index c = 0; c < columns_; ++c) {
      const auto [left, right, weight, offset] = repairs_[c];
      for (Index k = 0; dead_[c] && k < Sectors::most; ++k)
        means_[c][k] = (1 - weight) * means_[left][k] + weight * means_[right][k];
    }
  }

  Index columns_;
  Index doubled_center_;
  std::span<ColumnInterpolation> repairs_;
  std::vector<BySector> means_;
  Profile roughness_;
  std::vector<bool> dead_;
  Profile jumps_;
  Profile jump_errors_;
};

}  // namespace

void plan_rings(std::span<const double> measures, const Sectors& sectors, double center,
                Index widest, std::span<ColumnInterpolation> repairs) {
  std::ranges::fill(repairs, ColumnInterpolation{});
  RingEstimate estimate(measures, sectors.count(), center, repairs);
  estimate.find_dead_columns();
  if (!sectors.turn || std::ssize(repairs) < 8) return;
  estimate.follow_the_axis();
  estimate.find_erratic_columns();
  estimate.level_wide_stripes(widest);
  estimate.level_gains();
}

}  // namespace lockstep::ct
