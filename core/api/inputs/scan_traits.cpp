#include "core/api/inputs/scan_traits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/api/inputs/flats.hpp"
#include "core/array/make.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/sorted_angles.hpp"

namespace lockstep::io {
namespace {

/// The middle row of up to `most` frames, spread evenly.
std::vector<Numbers> middle_lines(const Source& frames, Index most) {
  Box box = whole_box(frames.spec);
  const Index row = frames.spec.extent(-2) / 2;
  box.end()[-2] = {row, row + 1};
  if (frames.spec.rank() == 2) return {values_of(frames.read_box(box, {}))};
  const Source lines =
      frames.read_unit == ReadUnit::whole ? source_of(frames.read_box(box, {})) : crop(frames, box);
  const Index count = std::min(most, box[0].to);
  std::vector<Numbers> all(count);
  for (Index i = 0; i < count; ++i) {
    const Index frame = i * box[0].to / count;
    all[i] = values_of(lines.read_box({{frame, frame + 1}, {0, 1}, box[2]}, {}));
  }
  return all;
}

/// The medians of up to 32 runs of a line's columns.
Numbers coarse_profile(const Numbers& line) {
  const Index count = std::min<Index>(32, std::ssize(line) / 2);
  Numbers profile(count);
  for (Index i = 0; i < count; ++i)
    profile[i] = quantile({line.begin() + i * std::ssize(line) / count,
                           line.begin() + (i + 1) * std::ssize(line) / count},
                          0.5);
  return profile;
}

Numbers mean_profile(const std::vector<Numbers>& lines) {
  Numbers mean(coarse_profile(lines[0]).size());
  for (const Numbers& line : lines) {
    const Numbers own = coarse_profile(line);
    for (std::size_t i = 0; i < mean.size(); ++i)
      mean[i] += own[i] / static_cast<double>(lines.size());
  }
  return mean;
}

bool is_scan(const ArraySpec& spec) {
  return names_of(spec.axes) == ct::scan_axes(3) && spec.extent(2) >= 8;
}

}  // namespace

std::string unit_by_profile(const Source& scan) {
  if (!is_scan(scan.spec)) return "";
  const std::vector<Numbers> lines = middle_lines(scan, 6);
  const Numbers profile = mean_profile(lines);
  const auto [least, most] = std::ranges::minmax(profile);
  const auto [low_edge, high_edge] = std::minmax(profile.front(), profile.back());
  const auto quarter = std::ssize(profile) / 4;
  const double middle = std::accumulate(profile.begin() + quarter, profile.end() - quarter, 0.0) /
                        static_cast<double>(std::ssize(profile) - 2 * quarter);
  const double edges = (low_edge + high_edge) / 2;
  // In transmission, air or the thin edge of a wide object is the brightest part of nearly every
  // view.
  const bool edge_leads =
      4 * std::ranges::count_if(lines,
                                [](const Numbers& line) {
                                  const Numbers own = coarse_profile(line);
                                  return quantile(own, 0.9) >
                                         1.03 * std::max(own.front(), own.back());
                                }) <=
      std::ssize(lines);
  if (edge_leads && std::abs(high_edge - 1) < 0.2 && most < 1.03 * high_edge && least > -0.05)
    return "transmission";
  // If the flats had a shorter exposure, air is still flat but lies above 1.
  const double beside = profile.front() == high_edge ? profile[1] : profile.end()[-2];
  if (edge_leads && high_edge > 1 && most < 3 && most < 1.02 * high_edge &&
      beside > 0.99 * high_edge && least > 0 && middle < 0.9 * high_edge)
    return "transmission";
  if (std::abs(low_edge) < 0.1 * most && least > -0.1 * most) return "line integral";
  // If no air is visible, the object is assumed to be thickest in the middle.
  if (middle > 1.02 * edges && most < ct::deepest_line_integral) return "line integral";
  return edge_leads && middle < 0.98 * edges && most < 1.2 && least > 0 ? "transmission" : "";
}

Attributes traits_by_edges(const Source& scan, const Source* flats) {
  if (!is_scan(scan.spec) || !scan.spec.attributes.has("angles")) return {};
  std::vector<Numbers> lines = middle_lines(scan, 24);
  const ct::ScanQuantity holds = ct::stated_holding(scan.spec, {});
  const bool lit = flats && holds != ct::ScanQuantity::transmission && flats->spec.rank() >= 2 &&
                   flats->spec.rank() <= 3 && flats->spec.extent(-1) == scan.spec.extent(2);
  if (holds != ct::ScanQuantity::line_integrals &&
      (lit || holds == ct::ScanQuantity::transmission)) {
    const Numbers beam = lit ? middle_lines(*flats, 1)[0] : Numbers(lines[0].size(), 1);
    for (Numbers& line : lines)
      std::ranges::transform(line, beam, line.begin(),
                             [](double seen, double open) { return -std::log(seen / open); });
  }
  // Over a full turn, the mean view is symmetric about the rotation axis.
  const Numbers profile = mean_profile(lines);
  const auto [least, most] = std::ranges::minmax(profile);
  const auto [low_edge, high_edge] = std::minmax(profile.front(), profile.back());
  constexpr double faintest = 0.01;
  const bool offset = ct::SortedAngles(scan.spec.attributes[attribute::angles]).is_closed() &&
                      high_edge - low_edge > 0.2 * (most - least) + faintest;
  Attributes traits;
  if (offset) traits.set(attribute::detector, "offset");
  if ((offset ? low_edge : high_edge) > 0.05 * most + faintest)
    traits.set(attribute::object, "wider");
  return traits;
}

bool has_two_halves(const Source& flats) {
  const Index count = flats.spec.rank() == 3 ? flats.spec.extent(0) : 1;
  if (count % 2 != 0 || flats.spec.extent(2) < 8) return false;
  const Index side = std::min<Index>(count / 2, 4);
  Box box = whole_box(flats.spec);
  box[0] = {count / 2 - side, count / 2 + side};
  const std::vector<Numbers> lines = middle_lines(crop(flats, box), 2 * side);
  Numbers changes;
  for (Index i = 1; i < 2 * side; ++i) {
    const Numbers before = coarse_profile(lines[i - 1]);
    const Numbers after = coarse_profile(lines[i]);
    double squares = 0;
    for (std::size_t c = 0; c < before.size(); ++c) squares += std::pow(after[c] - before[c], 2);
    changes.push_back(
        std::sqrt(squares / std::inner_product(before.begin(), before.end(), before.begin(), 0.0)));
  }
  const double between = std::exchange(changes[side - 1], 0);
  return between > (side == 1 ? 0.03 : 0.003) && between > 3 * std::ranges::max(changes);
}

Source with_attributes(const Source& source, const Attributes& more) {
  Source result = source;
  for (const auto& [name, value] : more.entries()) result.spec.attributes.set(name, value);
  result.read_box = [spec = result.spec, read = source.read_box](const Box& box,
                                                                 const Monitor& monitor) {
    return Array(crop(spec, box), read(box, monitor).memory());
  };
  return result;
}

}  // namespace lockstep::io
