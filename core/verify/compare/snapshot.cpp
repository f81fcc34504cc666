#include "core/verify/compare/snapshot.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/text.hpp"

namespace lockstep {
namespace {

constexpr Index longest_side = 384;

double signed_gap(double tested, double reference) {
  if (std::isfinite(tested) && std::isfinite(reference)) return tested - reference;
  const bool same = tested == reference || (std::isnan(tested) && std::isnan(reference));
  return same ? 0 : std::numeric_limits<double>::infinity();
}

Snapshot::Pixel pixel_at(const std::vector<double>& ours, const std::vector<double>& theirs,
                         Index i, bool complex) {
  if (!complex) return {ours[i], theirs[i], signed_gap(ours[i], theirs[i])};
  const Index re = 2 * i;
  const Index im = re + 1;
  return {std::hypot(ours[re], ours[im]), std::hypot(theirs[re], theirs[im]),
          std::hypot(signed_gap(ours[re], theirs[re]), signed_gap(ours[im], theirs[im]))};
}

/// The axes to show, in order. A curve has one.
std::vector<int> longest_axes(const ArraySpec& spec) {
  std::vector<int> axes(spec.axes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(),
                    [&](int axis) { return std::pair(spec.extent(axis), axis); });
  axes.resize(axes.size() > 1 && spec.extent(axes[1]) > 1 ? 2 : 1);
  std::ranges::sort(axes);
  return axes;
}

}  // namespace

std::optional<Snapshot> take_snapshot(const Source& tested, const Source& reference,
                                      const Judgement& judgement, const Monitor& monitor) {
  const ArraySpec& spec = reference.spec;
  if (spec.size() < 2) return std::nullopt;
  const std::vector<int> axes = longest_axes(spec);
  const int down = axes.front();
  const int across = axes.back();
  const bool curve = down == across;
  Box plane = whole_box(spec);
  Names caption;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (axis == down || axis == across) continue;
    const Index at = judgement.worst ? judgement.worst->index[axis] : spec.extent(axis) / 2;
    plane[axis] = {at, at + 1};
    caption.push_back(fmt::format("at {} {}", spec.axes[axis].name, at));
  }
  if (!curve)
    caption.push_back(fmt::format("{} down ({})", spec.axes[down].name, spec.extent(down)));
  caption.push_back(fmt::format("{} across ({})", spec.axes[across].name, spec.extent(across)));

  const auto step_along = [&](int axis) { return (spec.extent(axis) - 1) / longest_side + 1; };
  const Index step_x = step_along(across);
  const Index step_y = curve ? spec.extent(down) : step_along(down);
  Snapshot snapshot{
      .height = (spec.extent(down) - 1) / step_y + 1,
      .width = (spec.extent(across) - 1) / step_x + 1,
      .aspect = static_cast<double>(spec.extent(down)) / static_cast<double>(spec.extent(across)),
      .caption = join(caption)};
  const auto place = [&](Index y, Index x) { return y / step_y * snapshot.width + x / step_x; };
  if (const auto& worst = judgement.worst)
    snapshot.worst = place(worst->index[down], worst->index[across]);

  snapshot.pixels.resize(snapshot.height * snapshot.width);
  std::vector<double> largest(snapshot.pixels.size(), -1);
  for (const Box& block : blocks_of(plane)) {
    monitor.check();
    const std::vector<double> ours = values_of(tested.read_box(block, {}));
    const std::vector<double> theirs = values_of(reference.read_box(block, {}));
    const Range rows = curve ? Range{0, 1} : block[down];
    Index i = 0;
    for (Index y = rows.from; y < rows.to; ++y) {
      for (Index x = block[across].from; x < block[across].to; ++x) {
        const Snapshot::Pixel pixel = pixel_at(ours, theirs, i++, is_complex(spec.dtype));
        const Index at = place(y, x);
        if (std::abs(pixel.difference) <= largest[at]) continue;
        largest[at] = std::abs(pixel.difference);
        snapshot.pixels[at] = pixel;
      }
    }
  }
  return snapshot;
}

}  // namespace lockstep
