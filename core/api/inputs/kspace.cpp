// This file finds k = 0 in a file of k-space, and infers the image's position from the samples
// around it.

#include "core/api/inputs/kspace.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <numbers>
#include <numeric>

#include <fmt/format.h>

#include "core/api/inputs/flats.hpp"
#include "core/api/inputs/scan_traits.hpp"
#include "core/array/kspace.hpp"
#include "core/array/make.hpp"
#include "core/base/error.hpp"
#include "core/stages/mri/definitions.hpp"

namespace lockstep::io {
namespace {

/// Calls `visit` with the offset and the position of each element.
template <class Visit>
void each_position(const ArraySpec& spec, Visit visit) {
  Shape at(spec.axes.size());
  for (Index i = 0, size = spec.size(); i < size; ++i) {
    visit(i, at);
    for (int axis = spec.rank() - 1; axis >= 0 && ++at[axis] == spec.axes[axis].size; --axis)
      at[axis] = 0;
  }
}

/// For each axis, the energy at each index.
std::vector<Numbers> energy_profiles(const Source& kspace) {
  std::vector<Numbers> sums;
  sums.reserve(kspace.spec.axes.size());
  for (const Axis& axis : kspace.spec.axes) sums.emplace_back(axis.size);
  for (const Box& box : kspace.read_unit == ReadUnit::whole
                            ? std::vector<Box>(1, whole_box(kspace.spec))
                            : blocks_of(whole_box(kspace.spec))) {
    const Array block = kspace.read_box(box, {});
    Numbers sizes(block.size());
    block.read(0, sizes);
    each_position(block.spec(), [&](Index i, const Shape& at) {
      for (std::size_t axis = 0; axis < at.size() && std::isfinite(sizes[i]); ++axis)
        sums[axis][box[axis].from + at[axis]] += sizes[i] * sizes[i];
    });
  }
  return sums;
}

/// The ratio of a profile's peak to its lower quartile, among the indices that were measured.
double prominence(Numbers profile) {
  std::erase(profile, 0.0);
  return profile.empty() ? 1 : std::ranges::max(profile) / quantile(profile, 0.25);
}

/// A shift along one axis: index i holds index i + shift of the file, times (-1)^i if it
/// alternates.
struct Recentring {
  int axis;
  Index length;
  Index shift = 0;
  bool wraps = false;
  bool alternates = false;
};

/// The index of a profile's peak, ignoring a spike in a single line.
Index peak_of(const Numbers& profile) {
  Shape measured;
  for (Index i = 0; i < std::ssize(profile); ++i) {
    if (profile[i] > 0) measured.push_back(i);
  }
  const Index count = std::ssize(measured);
  Numbers supported(profile.size());
  for (Index k = 0; k < count; ++k)
    supported[measured[k]] =
        std::min(profile[measured[k]], 30 * std::max(profile[measured[(k + 1) % count]],
                                                     profile[measured[(k + count - 1) % count]]));
  return std::ranges::max_element(supported) - supported.begin();
}

/// How often a profile climbs from a trough to near its peak.
Index count_peaks(const Numbers& profile) {
  const double top = std::ranges::max(profile);
  Index peaks = 0;
  bool low = true;
  for (const double energy : profile) {
    if (low && energy > 0.6 * top) ++peaks;
    if (energy > 0.6 * top || (energy > 0 && energy < 0.1 * top)) low = energy < 0.1 * top;
  }
  return peaks;
}

Recentring recentring_of(int axis, const Numbers& profile) {
  const Index length = std::ssize(profile);
  const Index peak = peak_of(profile);
  // A periodic object has other peaks as high as that of k = 0.
  if (std::abs(peak - length / 2) <= std::max<Index>(2, length / 32) ||
      (count_peaks(profile) > 2 && profile[length / 2] > 0.6 * profile[peak]))
    return {axis, length};
  // K-space without an fftshift has its peak at the ends, and wraps from its last index to its
  // first.
  if (std::min(peak, length - peak) <= 2 &&
      std::min(profile[0] + profile[1], profile.end()[-1] + profile.end()[-2]) >
          5 * quantile(profile, 0.5))
    return {axis, length, length - length / 2, true};
  const Index half = std::max(peak, length - peak);
  return {axis, 2 * half, peak - half};
}

Source recentred(const Source& kspace, const std::vector<Recentring>& moves) {
  Source result = kspace;
  for (const Recentring& move : moves) {
    Axis& axis = result.spec.axes[move.axis];
    axis.spacing *= static_cast<double>(std::exchange(axis.size, move.length)) /
                    static_cast<double>(move.length);
  }
  result.read_box = [=, spec = result.spec](const Box& box, const Monitor& monitor) {
    Box stored = box;
    for (const Recentring& move : moves) stored[move.axis] = {0, kspace.spec.extent(move.axis)};
    const Array from = kspace.read_box(stored, monitor);
    Array to(crop(spec, box));
    Shape strides(box.size());
    for (int axis = 0; axis < spec.rank(); ++axis) strides[axis] = from.spec().stride(axis);
    with_real_type(spec.dtype, [&]<class T>(T) {
      each_position(
          to.spec(), [&, in = from.values<T>(), out = to.writable<T>()](Index i, const Shape& at) {
            Index source = std::inner_product(at.begin(), at.end(), strides.begin(), Index{0});
            T sign = 1;
            for (const Recentring& move : moves) {
              const Index own = box[move.axis].from + at[move.axis];
              const Index index = move.wraps ? (own + move.shift) % move.length : own + move.shift;
              if (index < 0 || index >= stored[move.axis].to) return;
              source += (index - at[move.axis]) * strides[move.axis];
              if (move.alternates && (own - move.length / 2) % 2 != 0) sign = -sign;
            }
            for (const Index part : {0, 1}) out[2 * i + part] = sign * in[2 * source + part];
          });
    });
    return to;
  };
  return result;
}

/// The largest fully sampled box around k = 0, with sides of 24, 16 or 12.
std::optional<Array> calibration_block(const Source& kspace, const std::vector<int>& space) {
  for (const Index side : {24, 16, 12}) {
    Box box = whole_box(kspace.spec);
    for (const int axis : space) {
      const Index length = std::min(side, box[axis].to);
      box[axis] = {box[axis].to / 2 - length / 2, box[axis].to / 2 - length / 2 + length};
    }
    Array block = kspace.read_box(box, {});
    if (20 * std::ranges::count(values_of(parts_of(block)), 0.0) < block.size()) return block;
  }
  return std::nullopt;
}

/// The mean energy of the smoothed image at its edge and at its middle along an axis, each relative
/// to that of the whole image. By Parseval's theorem, neither needs a transform along the other
/// axes.
std::pair<double, double> edge_and_middle(const Array& block, const std::vector<int>& space,
                                          int across) {
  const ArraySpec& spec = block.spec();
  const Numbers parts = values_of(parts_of(block));
  const Index stride = spec.stride(across);
  const Index length = spec.extent(across);
  std::vector<std::complex<double>> edge(spec.size() / length);
  std::vector<std::complex<double>> middle(edge.size());
  double all = 0;
  each_position(spec, [&](Index i, const Shape& at) {
    std::complex value(parts[2 * i], parts[2 * i + 1]);
    for (const int axis : space) {
      const Index k = at[axis] - spec.extent(axis) / 2;
      value *= std::pow(std::cos(std::numbers::pi * static_cast<double>(k) /
                                 static_cast<double>(spec.extent(axis) + 1)),
                        2);
    }
    const Index line = i / (stride * length) * stride + i % stride;
    edge[line] += (at[across] - length / 2) % 2 == 0 ? value : -value;
    middle[line] += value;
    all += std::norm(value);
  });
  const auto share = [&](const std::vector<std::complex<double>>& line) {
    return std::accumulate(
               line.begin(), line.end(), 0.0,
               [](double sum, std::complex<double> value) { return sum + std::norm(value); }) /
           all;
  };
  return {share(edge), share(middle)};
}

/// Throws InputError for k-space that is clearly not Cartesian. Returns whether k = 0 stands out
/// along every spatial axis.
bool require_cartesian(const ArraySpec& spec, const std::vector<int>& space,
                       const std::vector<Numbers>& profiles, const std::string& stage) {
  const auto is_peaked = [&](int axis) { return prominence(profiles[axis]) > 10; };
  const auto flat =
      std::ranges::find_if(space, [&](int axis) { return prominence(profiles[axis]) < 2.5; });
  const auto [fewest, most] =
      std::ranges::minmax(space, {}, [&](int axis) { return count_peaks(profiles[axis]); });
  if (is_peaked(fewest) && is_peaked(most) && count_peaks(profiles[fewest]) == 1 &&
      count_peaks(profiles[most]) > 3)
    throw InputError(fmt::format(
        "it is not Cartesian k-space: it passes k = 0 {} times along {}, as blades or stacked "
        "slices do. If it is Cartesian, give --set {}.origin=middle",
        count_peaks(profiles[most]), spec.axes[most].name, stage));
  if (flat == space.end() || std::ranges::none_of(space, is_peaked))
    return std::ranges::all_of(space, is_peaked);
  if (std::ranges::count_if(space, is_peaked) == 2) {
    throw InputError(
        fmt::format("axis {} of {} has no k = 0, so it may be one of slices, coils or time; name "
                    "the axes in the file's order, as in --set kspace.axes=slice,coil,y,x",
                    spec.axes[*flat].name, describe(spec)));
  }
  throw InputError(fmt::format(
      "it is not Cartesian k-space: all its lines along {} are about as strong, as "
      "radial spokes and spirals are, and those need mri-noncartesian and their trajectory. "
      "If its axes are mistaken, name them with --set kspace.axes=...; if it is "
      "Cartesian, give --set {}.origin=middle",
      spec.axes[*flat].name, stage));
}

}  // namespace

Source centred_kspace(const Source& kspace, const std::string& stage, const Parameters& parameters,
                      bool own_maps) {
  constexpr double folded_edge = 0.06;
  const std::vector<int> space = mri::space_axes(kspace.spec, parameters);
  const bool stated = kspace.spec.attributes.has(attribute::k_origin.name);
  const std::vector<Numbers> profiles = stated ? std::vector<Numbers>() : energy_profiles(kspace);
  if (!stated && !require_cartesian(kspace.spec, space, profiles, stage)) return kspace;
  std::vector<Recentring> moves;
  Names changes;
  for (const int axis : space) {
    const Recentring& move = moves.emplace_back(stated ? Recentring{axis, kspace.spec.extent(axis)}
                                                       : recentring_of(axis, profiles[axis]));
    if (move.length != kspace.spec.extent(axis) || move.wraps)
      changes.push_back(fmt::format("k = 0 is at index {} of {}, and is moved to the middle of {}",
                                    (move.length / 2 + move.shift) % move.length,
                                    kspace.spec.axes[axis].name, move.length));
  }
  Attributes traits;
  if (const auto block = calibration_block(recentred(kspace, moves), space)) {
    std::vector<std::pair<double, double>> shares(space.size());
    std::ranges::transform(space, shares.begin(),
                           [&](int axis) { return edge_and_middle(*block, space, axis); });
    const bool cornered = !own_maps && !stated && std::ranges::all_of(shares, [](const auto& own) {
      return own.first > 4 * own.second;
    });
    for (Recentring& move : moves) move.alternates = cornered;
    if (cornered)
      changes.emplace_back("the image's origin is in a corner, and is moved to the middle");
    if (std::ranges::any_of(shares, [&](const auto& own) {
          return (cornered ? own.second : own.first) > folded_edge;
        }))
      traits.set(attribute::field_of_view, "folded");
  }
  Source result = with_attributes(changes.empty() ? kspace : recentred(kspace, moves), traits);
  if (!changes.empty()) result.on_device = nullptr;
  result.read_box = [=, read = result.read_box](const Box& box, const Monitor& monitor) {
    if (!changes.empty())
      monitor.warn(fmt::format("{}: {}", kspace.file.string(), join(changes, "; ")));
    return read(box, monitor);
  };
  return result;
}

}  // namespace lockstep::io
