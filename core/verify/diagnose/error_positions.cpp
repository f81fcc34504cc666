// This file looks for patterns in the positions of the wrong elements.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/verify/diagnose/error_shape.hpp"

namespace lockstep::diagnose {
namespace {

constexpr Index shortest_axis = 8;

/// The number of wrong elements at each index of an axis.
struct AxisErrors {
  std::string along;  ///< The axis for messages, such as " along x".
  std::vector<Index> counts;

  [[nodiscard]] Index length() const { return std::ssize(counts); }
  [[nodiscard]] Index first() const {
    return std::ranges::find_if(counts, [](Index count) { return count > 0; }) - counts.begin();
  }
};

struct ErrorMap {
  explicit ErrorMap(const Array& marks) : size(marks.size()) {
    const ArraySpec& spec = marks.spec();
    for (const Axis& axis : spec.axes)
      axes.push_back({" along " + axis.name, std::vector<Index>(axis.size)});
    const auto marked = marks.values<std::uint8_t>();
    const Index width = spec.extent(-1);
    for (Index start = 0; start < size; start += width) {
      const Shape position = spec.position(start);
      const int y = spec.rank() - 2;
      const Index from_top = y < 0 || spec.extent(y) < shortest_axis
                                 ? size
                                 : std::min(position[y], spec.extent(y) - 1 - position[y]);
      const Index before = off;
      for (Index x = 0; x < width; ++x) {
        if (marked[start + x] == 0) continue;
        if (off++ == 0) first = start + x;
        ++axes.back().counts[x];
        depth = std::max(depth, 1 + std::min({from_top, x, width - 1 - x}));
      }
      for (int axis = 0; axis <= y; ++axis) axes[axis].counts[position[axis]] += off - before;
    }
  }

  Index size;
  Index off = 0;
  Index first = 0;
  Index depth = 0;  ///< How far wrong elements reach from the edges of the last two axes.
  std::vector<AxisErrors> axes;
};

/// The index at which errors begin, if nothing before it is wrong and most of the rest is.
std::optional<Index> onset_of(const AxisErrors& profile, const ErrorMap& errors) {
  const Index first = profile.first();
  const Index rest = errors.size / profile.length() * (profile.length() - first);
  if (profile.length() < shortest_axis || first == 0 || 2 * errors.off <= rest) return std::nullopt;
  return first;
}

/// Whether `first` is where the last block begins, for some usual size of blocks.
bool begins_last_block(Index first, Index length) {
  for (Index unit = 1; unit <= 1 << 16; unit *= 2) {
    for (const Index block : {unit, 3 * unit, 5 * unit, 7 * unit}) {
      if (first == (length - 1) / block * block) return true;
    }
  }
  return false;
}

bool find_tail(const ErrorMap& errors, Findings& findings) {
  const auto found = [&](Index count, Index length, const std::string& along) {
    findings.add(Cause::tail, fmt::format("Only the last {} of the {}{} are off. Look at the last "
                                          "block or vector, which is not full.",
                                          count, length, along));
    return true;
  };
  for (const AxisErrors& profile : errors.axes) {
    const auto first = onset_of(profile, errors);
    if (first && 2 * *first >= profile.length() && begins_last_block(*first, profile.length()))
      return found(profile.length() - *first, profile.length(), " indices" + profile.along);
  }
  const Index rest = errors.size - errors.first;
  return 2 * rest <= errors.size && 2 * errors.off > rest &&
         begins_last_block(errors.first, errors.size) && found(rest, errors.size, " elements");
}

bool find_border(const ErrorMap& errors, Findings& findings) {
  const auto found = [&](Index depth, const std::string& along) {
    findings.add(
        Cause::border,
        fmt::format(
            "All {} elements that are off lie within {} of an edge{}; the interior is right.",
            errors.off, depth, along));
    return true;
  };
  Index shortest = errors.size;
  for (const AxisErrors& profile : errors.axes) {
    Index depth = 0;
    for (Index i = 0; i < profile.length(); ++i) {
      if (profile.counts[i] > 0) depth = std::max(depth, 1 + std::min(i, profile.length() - 1 - i));
    }
    // A lone wrong element lies near an edge by chance.
    const bool filled =
        errors.off > 1 && 8 * errors.off >= depth * (errors.size / profile.length());
    if (profile.length() >= shortest_axis && 4 * depth <= profile.length() && filled)
      return found(depth, profile.along);
    if (&errors.axes.back() - &profile < 2) shortest = std::min(shortest, profile.length());
  }
  return 4 * errors.depth <= shortest && 2 * errors.off >= errors.depth * shortest &&
         found(errors.depth, "");
}

/// Whether most wrong elements have the error of the one before them along the axis.
bool is_carried_along(const Array& tested, const Array& reference, const Array& marks, int axis) {
  const Index stride = marks.spec().stride(axis);
  const auto error_at = [&](Index i) { return tested.at(i) - reference.at(i); };
  Index wrong = 0;
  Index carried = 0;
  for (Index i = stride; i < marks.size(); i += (marks.size() / 4001) | 1) {
    if (marks.at(i) == 0) continue;
    ++wrong;
    carried += std::abs(error_at(i) - error_at(i - stride)) <= 1e-3 * std::abs(error_at(i)) ? 1 : 0;
  }
  return 2 * carried > wrong;
}

/// Looks for the shortest period that accounts for most of the profile's variance.
bool find_period(const AxisErrors& profile, Index longest, Findings& findings) {
  const auto& counts = profile.counts;
  const Index length = std::min<Index>(profile.length(), 1 << 16);
  const double mean =
      std::accumulate(counts.begin(), counts.begin() + length, 0.0) / static_cast<double>(length);
  const auto spread_about = [&](const auto& expected) {
    double squares = 0;
    for (Index i = 0; i < length; ++i) {
      const double apart = static_cast<double>(counts[i]) - expected(i);
      squares += apart * apart;
    }
    return squares;
  };
  const double whole = spread_about([&](Index) { return mean; });
  for (Index period = 2; whole > 0 && period <= std::min(longest, length / 3); ++period) {
    std::vector<double> rates(period);
    for (Index i = 0; i < length; ++i) {
      const Index members = (length - i % period + period - 1) / period;
      rates[i % period] += static_cast<double>(counts[i]) / static_cast<double>(members);
    }
    const auto [low, high] = std::ranges::minmax(rates);
    if (high < 8 * low || spread_about([&](Index i) { return rates[i % period]; }) > 0.25 * whole)
      continue;
    std::vector<Index> residues;
    for (Index i = 0; i < period; ++i) {
      if (2 * rates[i] > low + high) residues.push_back(i);
    }
    const std::string which = residues.size() <= 8
                                  ? fmt::format("{}", fmt::join(residues, ", "))
                                  : fmt::format("{} places from {} to {}", residues.size(),
                                                residues.front(), residues.back());
    findings.add(Cause::period,
                 fmt::format("The errors recur every {} elements{}{}, at {} within each.", period,
                             profile.along, period == 32 ? " (a warp's width)" : "", which));
    return true;
  }
  return false;
}

}  // namespace

bool find_spatial_pattern(const Array& marks, Findings& findings) {
  if (marks.size() < shortest_axis) return false;
  const ErrorMap errors(marks);
  if (find_tail(errors, findings) || find_border(errors, findings)) return true;
  bool periodic = false;
  for (const AxisErrors& profile : errors.axes)
    periodic = find_period(profile, 1024, findings) || periodic;
  const auto start = marks.values<std::uint8_t>().first(std::min<Index>(marks.size(), 1 << 16));
  // A pattern that is the same in every row recurs with the row's length, so only shorter periods
  // count.
  const Index width = marks.spec().extent(-1);
  return periodic || find_period({" in memory", {start.begin(), start.end()}},
                                 std::min<Index>(1024, width - 1), findings);
}

bool find_onset(const Array& tested, const Array& reference, const Array& marks,
                Findings& findings) {
  if (marks.size() < shortest_axis) return false;
  const ErrorMap errors(marks);
  for (int axis = 0; axis < marks.spec().rank(); ++axis) {
    const AxisErrors& profile = errors.axes[axis];
    const auto first = onset_of(profile, errors);
    if (!first || !is_carried_along(tested, reference, marks, axis)) continue;
    findings.add(Cause::carry,
                 fmt::format("The first {} elements{} are right, and from there on most are off by "
                             "as much as the one before: what one thread or block hands to the "
                             "next is wrong, as in a scan whose operator is not associative.",
                             *first, profile.along));
    return true;
  }
  return false;
}

}  // namespace lockstep::diagnose
