#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "core/stages/images/stages.hpp"
#include "core/stages/mri/stages.hpp"

namespace lockstep::mri {
namespace {

bool is_sampled(const Volumes& limit, const Volumes& box,
                const std::vector<std::uint8_t>& sampled) {
  for (Index i = 0; i < box.voxels(); ++i) {
    const Index z = i / box.width / box.height + limit.depth / 2 - box.depth / 2;
    const Index y = i / box.width % box.height + limit.height / 2 - box.height / 2;
    const Index x = i % box.width + limit.width / 2 - box.width / 2;
    if (sampled[(z * limit.height + y) * limit.width + x] == 0) return false;
  }
  return true;
}

}  // namespace

Layout layout_of(const ArraySpec& kspace) {
  const auto coil = kspace.find_axis("coil");
  const int space = coil ? kspace.rank() - 1 - *coil : 0;
  if (!coil || space < 2 || space > 3) {
    throw InputError(fmt::format(
        "it needs an axis named coil before two or three of space, but its input is {}; "
        "put arrange_kspace before it",
        describe(kspace)));
  }
  const Volumes all = images::volumes_of(kspace, space);
  return {kspace.extent(*coil), all.times(all.count / kspace.extent(*coil)),
          kspace.axes[0].name == "slice" ? kspace.extent(0) : 1};
}

Layout layout_of(const InputSpecs& inputs) {
  Layout layout = layout_of(inputs.at("input"));
  if (const Axis* sets =
          inputs.contains("maps") ? find_named(inputs.at("maps").axes, "map") : nullptr)
    layout.sets = sets->size;
  return layout;
}

ArraySpec solution_of(const InputSpecs& inputs) {
  const Layout layout = layout_of(inputs);
  ArraySpec spec = image_spec_of(inputs.at("input"));
  if (layout.sets > 1)
    spec.axes.insert(spec.axes.end() - layout.images.dimensions, {"map", layout.sets});
  return spec;
}

std::vector<Axis> axes_of_maps(const ArraySpec& kspace, Index sets) {
  const Layout layout = layout_of(kspace);
  std::vector<Axis> axes(kspace.axes.end() - layout.images.dimensions - 1, kspace.axes.end());
  if (sets > 1) axes.insert(axes.begin(), {"map", sets});
  if (layout.slices > 1) axes.insert(axes.begin(), kspace.axes[0]);
  return axes;
}

Index sets_of(const ArraySpec& kspace, const Parameters& parameters) {
  if (layout_of(kspace).coils == 1) return 1;
  if (parameters.choice("sets") != "automatic") return parameters.choice("sets") == "two" ? 2 : 1;
  return kspace.attributes[attribute::field_of_view] == "folded" ? 2 : 1;
}

Attributes acquisition_of(const ArraySpec& spec) {
  return spec.attributes.only(
      {attribute::bart_dimensions.name, "time", "place", "direction", "offsets"});
}

ArraySpec image_spec_of(const ArraySpec& kspace) {
  ArraySpec spec{complex_of(kspace.dtype), kspace.axes, acquisition_of(kspace)};
  std::erase_if(spec.axes, [](const Axis& axis) { return axis.name == "coil"; });
  return spec;
}

Volumes space_of(const ArraySpec& spec, const Parameters& parameters) {
  if (parameters.has("dimensions")) return images::volumes_of(spec, parameters);
  return spec.find_axis("coil") ? layout_of(spec).samples() : images::volumes_of(spec, 2);
}

std::vector<std::uint8_t> kept_lines(const ArraySpec& spec, const Parameters& parameters) {
  const Index lines = images::volumes_of(spec, 2).height;
  const Index frames =
      spec.find_axis("coil") ? layout_of(spec).images.count : images::volumes_of(spec, 2).count;
  const Index step = parameters.integer("acceleration");
  const Index center = std::min(lines, parameters.integer("center"));
  const Index middle = lines / 2;
  const Index wanted = std::max(center, (lines + step - 1) / step);
  const Random random(parameters.integer("seed"));
  std::vector<std::uint8_t> kept(frames * lines);
  for (Index frame = 0; frame < frames; ++frame) {
    // The least of exponential times, each at its line's rate, are a draw without replacement.
    std::vector<std::pair<double, Index>> times;
    times.reserve(lines);
    for (Index y = 0; y < lines; ++y) {
      const bool central = y >= middle - center / 2 && y < middle - center / 2 + center;
      const double near =
          1 - static_cast<double>(std::abs(y - middle)) / static_cast<double>(middle + 1);
      times.emplace_back(
          central ? -1 : -std::log(1 - random.uniform(frame * lines + y)) / (near * near), y);
      kept[frame * lines + y] = central || (y - middle - frame) % step == 0 ? 1 : 0;
    }
    if (parameters.choice("pattern") == "regular") continue;
    std::ranges::nth_element(times, times.begin() + wanted);
    for (Index i = 0; i < lines; ++i) kept[frame * lines + times[i].second] = i < wanted ? 1 : 0;
  }
  return kept;
}

Volumes calibration_limit(const Layout& layout, const Parameters& parameters) {
  const Volumes& space = layout.images;
  const Index most = parameters.integer("block");
  return {1, std::min(most, space.depth), std::min(most, space.height), std::min(most, space.width),
          space.dimensions};
}

Calibration find_calibration(const Volumes& limit, const std::vector<std::uint8_t>& sampled,
                             const Parameters& parameters) {
  constexpr std::array axes{&Volumes::depth, &Volumes::height, &Volumes::width};
  Calibration found{{.dimensions = limit.dimensions}, {.dimensions = limit.dimensions}};
  for (bool grown = true; grown;) {
    grown = false;
    for (const auto axis : axes) {
      Volumes larger = found.block;
      if (++(larger.*axis) > limit.*axis || !is_sampled(limit, larger, sampled)) continue;
      found.block = larger;
      grown = true;
    }
  }
  const Index side =
      parameters.has("kernel") ? parameters.integer("kernel") : 10 - 2 * limit.dimensions;
  for (const auto axis : axes) {
    if (found.block.*axis < std::min<Index>(4, limit.*axis)) {
      throw InputError(fmt::format(
          "coil maps need a fully sampled block of at least 4 x 4 in the middle of k-space, and it "
          "has "
          "{} x {}. Is k = 0 at index N / 2? If there is no such block, give --input maps=FILE",
          found.block.height, found.block.width));
    }
    found.kernel.*axis = std::min(side, (found.block.*axis + 1) / 2);
  }
  return found;
}

}  // namespace lockstep::mri
