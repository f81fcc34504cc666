#include "core/api/inputs/flats.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/text.hpp"
#include "core/stages/ct/scan_spec.hpp"

namespace lockstep::io {
namespace {

double open_beam_level(const Array& sinogram, const std::string& label, const Monitor& monitor) {
  const Index views = sinogram.spec().extent(0);
  const Index columns = sinogram.spec().extent(-1);
  std::vector<double> levels(columns);
  for (Index column = 0; column < columns; ++column)
    levels[column] =
        quantile(values_of(crop(sinogram, {{0, views}, {0, 1}, {column, column + 1}})), 0.5);
  const Index width = std::max<Index>(1, columns / 20);
  const double left = quantile({levels.begin(), levels.begin() + width}, 0.5);
  const double right = quantile({levels.end() - width, levels.end()}, 0.5);
  const double brighter = std::max(left, right);
  if (brighter <= 0 || brighter < 0.8 * quantile(levels, 0.95)) {
    throw InputError(
        fmt::format("{}: it has no flats, and no open beam at its edges; give flats with --input "
                    "flats=FILE, or their level with --input flats=NUMBER. If it is not counts, "
                    "say so with --set scan.unit=transmission or --set scan.unit=line-integrals",
                    label));
  }
  const bool both = std::min(left, right) > 0.98 * brighter;
  Names used;
  if (both || left > right) used.push_back(fmt::format("0:{}", width));
  if (both || right > left) used.push_back(fmt::format("{}:{}", columns - width, columns));
  const double level = both ? (left + right) / 2 : brighter;
  monitor.warn(fmt::format("{}: it has no flats; the open beam is taken as {:.6g}, from columns {}",
                           label, level, join(used, " and ")));
  return level;
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  const auto at =
      values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

bool is_sinogram(const ArraySpec& spec) {
  const auto views = spec.find_axis("angle");
  const auto columns = spec.find_axis("column");
  return views && columns && spec.rank() == (spec.find_axis("row") ? 3 : 2) &&
         spec.size() == spec.extent(*views) * spec.extent(*columns);
}

Source open_beam(const Source& sinogram, Index columns) {
  const ArraySpec spec{.axes = {{"row", 1}, {"column", columns}},
                       .attributes = {{attribute::unit.name, ct::open_beam_unit}}};
  return {spec,
          [=](const Box& box, const Monitor& monitor) {
            const double level = open_beam_level(
                sinogram.read(monitor.quiet()),
                sinogram.file.empty() ? "the scan" : sinogram.file.string(), monitor);
            return array_from(crop(spec, box), [=](Index) { return level; });
          },
          sinogram.file};
}

Source warn_of_dark_flats(const Source& flats) {
  if (flats.spec.rank() != 3) return flats;
  Source watched = flats;
  watched.read_box = [flats](const Box& box, const Monitor& monitor) {
    Array frames = flats.read_box(box, monitor);
    const Index pixels = frames.spec().stride(0);
    std::vector<double> levels(box[0].size());
    std::vector<double> some(std::min<Index>(pixels, 999));
    for (Index frame = 0; frame < std::ssize(levels); ++frame) {
      for (Index i = 0; i < std::ssize(some); ++i)
        some[i] = frames.at(frame * pixels + i * pixels / std::ssize(some));
      levels[frame] = quantile(some, 0.75);
    }
    const auto is_blank = [usual = quantile(levels, 0.75)](double level) {
      return level < usual / 2;
    };
    if (const auto first = std::ranges::find_if(levels, is_blank); first != levels.end()) {
      monitor.warn(
          fmt::format("{}: under half the usual beam is in {} of its {} flats, first in frame {}; "
                      "--set flats.select=frame=FROM:TO takes others",
                      flats.file.string(), std::ranges::count_if(levels, is_blank), levels.size(),
                      box[0].from + (first - levels.begin())));
    }
    return frames;
  };
  return watched;
}

Source warn_of_saturation(const Source& flats) {
  if (!is_integer(flats.spec.dtype)) return flats;
  Source watched = flats;
  watched.read_box = [flats](const Box& box, const Monitor& monitor) {
    Array frames = flats.read_box(box, monitor);
    std::vector<double> some(std::min<Index>(frames.size(), 99991));
    for (Index i = 0; i < std::ssize(some); ++i)
      some[i] = frames.at(i * frames.size() / std::ssize(some));
    // A camera's limit is 2^k - 1, or just under that if its bits are shifted to the top.
    const double top = some.empty() ? 0 : std::ranges::max(some);
    const double full = std::exp2(std::ceil(std::log2(top + 1)));
    const Index at_top = std::ranges::count(some, top);
    // Any other limit shows as a spike at the top of the histogram, where noise would thin out.
    const Index just_below =
        std::ranges::count_if(some, [&](double value) { return value < top && value >= top - 3; });
    const bool heaped = at_top > 10 * (just_below + 1) && at_top < std::ssize(some);
    if (top >= 255 && (heaped || full - top <= std::max(1.0, full / 4096)) &&
        200 * at_top > std::ssize(some)) {
      monitor.warn(
          fmt::format("{}: its flats are saturated at {:.0f}, so the beam's true level is lost and "
                      "the attenuation comes out too low; "
                      "scan again with a shorter exposure",
                      flats.file.string(), top));
    }
    return frames;
  };
  return watched;
}

Source level_frames(double level, const ArraySpec& scan) {
  const ArraySpec spec{.axes = {scan.axes.end() - std::min(2, scan.rank()), scan.axes.end()}};
  return {spec, [=](const Box& box, const Monitor&) {
            return array_from(crop(spec, box), [=](Index) { return level; });
          }};
}

}  // namespace lockstep::io
