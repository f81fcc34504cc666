#include <algorithm>
#include <array>
#include <cmath>

#include "core/array/order.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {
namespace {

/// The grid of cells of one image.
class Cells {
 public:
  Cells(Index height, Index width) : height_(height), width_(width) {}

  /// Calls `visit` with each cell and the one after it along x (0) or y (1).
  template <class Visit>
  void each_pair(int axis, Visit visit) const {
    for (Index i = 0; i < height_ * width_; ++i) {
      if (axis == 0 ? i % width_ + 1 < width_ : i / width_ + 1 < height_)
        visit(i, i + (axis == 0 ? 1 : width_));
    }
  }

  void add_steps(Numbers& steps, const Numbers& levels, int axis) const {
    each_pair(axis, [&](Index a, Index b) {
      if (std::isfinite(levels[b] - levels[a])) steps.push_back(levels[b] - levels[a]);
    });
  }

  void add_plane(Numbers& levels, double across, double down) const {
    for (Index y = 0; y < height_; ++y) {
      for (Index x = 0; x < width_; ++x)
        levels[y * width_ + x] += across * static_cast<double>(x) + down * static_cast<double>(y);
    }
  }

  /// The highest surface below the levels that rises by at most `slope` from cell to cell.
  [[nodiscard]] Numbers envelope(Numbers levels, double slope) const {
    for (int pass = 0; pass < 2; ++pass) {
      for (const int axis : {0, 1})
        each_pair(axis,
                  [&](Index a, Index b) { levels[b] = std::min(levels[b], levels[a] + slope); });
      std::ranges::reverse(levels);
    }
    return levels;
  }

  /// Each cell's mean with its finite neighbours.
  [[nodiscard]] Numbers smoothed(const Numbers& levels) const {
    Numbers sums(levels.size());
    Numbers counts(levels.size());
    const auto add = [&](Index to, Index from) {
      if (!std::isfinite(levels[from])) return;
      sums[to] += levels[from];
      ++counts[to];
    };
    for (Index i = 0; i < std::ssize(levels); ++i) add(i, i);
    for (const int axis : {0, 1})
      each_pair(axis, [&](Index a, Index b) {
        add(a, b);
        add(b, a);
      });
    std::ranges::transform(sums, counts, sums.begin(), [](double sum, double count) {
      return count > 0 ? sum / count : HUGE_VAL;
    });
    return sums;
  }

 private:
  Index height_;
  Index width_;
};

/// Marks padding as unknown. Registration and stitching leave zeros in a few cells, far below a
/// camera's offset and its noise.
void forget_padding(Numbers& least, const Cells& cells) {
  Numbers steps;
  for (const int axis : {0, 1}) cells.add_steps(steps, least, axis);
  for (double& step : steps) step = std::abs(step);
  const double usual = value_at_rank(least, 0.5);
  const double step = value_at_rank(steps, 0.5);
  if (!(step > 0 && std::isfinite(usual) && usual > 4 * step)) return;
  std::ranges::replace_if(
      least, [&](double level) { return std::abs(level) < 1e-4 * usual; }, HUGE_VAL);
}

StageExample remove_background_example(Draw& draw) {
  return {{{"input", draw.images()}},
          {{"size", 13 + 2 * draw.size(30)}, {"objects", draw.one_of({"bright", "dark"})}}};
}

}  // namespace

Volumes background_cells(const ArraySpec& spec, const Parameters& parameters) {
  const Volumes shape = volumes_of(spec, 2);
  const Index side = parameters.integer("size") / 6;
  return {shape.count, 1, std::max<Index>(1, shape.height / side),
          std::max<Index>(1, shape.width / side)};
}

Numbers background_levels(Numbers least, Index height, Index width) {
  const auto is_known = [](double level) { return std::isfinite(level); };
  if (std::ranges::none_of(least, is_known)) return Numbers(least.size());
  const Cells cells(height, width);
  forget_padding(least, cells);
  std::array<double, 2> slopes{};
  for (const int axis : {0, 1}) {
    Numbers steps;
    cells.add_steps(steps, least, axis);
    slopes.at(axis) = steps.size() > 2 ? value_at_rank(steps, 0.5) : 0;
  }
  cells.add_plane(least, -slopes[0], -slopes[1]);
  Numbers steps;
  for (const int axis : {0, 1}) cells.add_steps(steps, least, axis);
  for (double& step : steps) step = std::abs(step);
  const double steepest = 3 * value_at_rank(steps, 0.7);

  const Numbers below = cells.envelope(least, steepest);
  for (std::size_t i = 0; i < least.size(); ++i) {
    if (least[i] > below[i] + steepest / 3 + 1e-9 * std::abs(below[i])) least[i] = HUGE_VAL;
  }
  while (!std::ranges::all_of(least, is_known))
    std::ranges::transform(least, cells.smoothed(least), least.begin(),
                           [&](double own, double near) { return is_known(own) ? own : near; });
  least = cells.smoothed(least);
  cells.add_plane(least, slopes[0], slopes[1]);
  return least;
}

StageDeclaration remove_background() {
  return {.name = "remove_background",
          .summary = "Removes an uneven background, and spares objects of any size.",
          .definition =
              "Cut each image into equal cells of about size / 6 pixels a side, and take each\n"
              "cell's least finite value. A pixel counts as at least the one two further\n"
              "along both axes, so that dead lines are ignored. Cells of 0 are taken for\n"
              "padding, and are unknown, if they are the minority and the others lie far\n"
              "above their noise.\n"
              "Subtract the plane of the cells' median slopes. A cell is inside an object if\n"
              "it stands above the lower envelope whose slope is three times the usual step\n"
              "between cells (a Lipschitz cover, which is an opening by a cone). Such cells\n"
              "are filled in from their neighbours, and then all cells are smoothed.\n"
              "The background is bilinear between and beyond the cells' middles. The result\n"
              "is the input less the background, or 0 where that would be negative. For dark\n"
              "objects the input is negated first.",
          .inputs = {images_port()},
          .outputs = {{"output", "The objects, over a level background."}},
          .parameters = {choice("objects", {"bright", "dark"},
                                "Whether the objects are brighter or darker than the background."),
                         odd_size("size", 101, {13, 100001},
                                  "The width of the finest variation in the background.")},
          .example = remove_background_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            Derivation derived = derive_by_volume(spec, volumes_of(spec, 2));
            derived.scratch.per_thread = 80 * background_cells(spec, parameters).voxels();
            return derived;
          }};
}

}  // namespace lockstep::images
