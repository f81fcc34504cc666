#include "core/stages/deconvolution/tiles.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/stages/deconvolution/blur_model.hpp"

namespace lockstep::deconvolution {
namespace {

Index least_length(Index whole, Index overlap) {
  return std::min(whole, overlap + std::max<Index>(overlap / 4, 8));
}

/// A tile takes the stage's scratch, its input twice, and six arrays of a solver's state.
Index room_for(BlurLayout layout, const Shape& lengths) {
  layout.psfs = 1;
  layout.image = {1, lengths[0], lengths[1], lengths[2], layout.image.dimensions};
  layout.grid = padded_grid(layout.image, layout.psf);
  const Scratch scratch = blur_scratch(layout);
  return scratch.shared + scratch.per_thread * thread_count() + 12 * layout.image.voxels() +
         24 * layout.grid.voxels();
}

}  // namespace

Index least_tile_room(const BlurLayout& layout, const Shape& overlap) {
  Shape lengths(3);
  std::ranges::transform(sides_of(layout.image), overlap, lengths.begin(), least_length);
  return room_for(layout, lengths);
}

// The axis whose tiles are the longest beside their overlap is shortened, until a tile fits.
Shape tile_lengths(const StreamedCall& stream, const BlurLayout& layout, const Shape& overlap) {
  const Shape whole = sides_of(layout.image);
  Shape lengths = whole;
  Shape counts(3, 1);
  const auto can_spare = [&](int axis) {
    return static_cast<double>(lengths[axis]) /
           static_cast<double>(least_length(whole[axis], overlap[axis]));
  };
  while (room_for(layout, lengths) > stream.room ||
         12 * lengths[0] * lengths[1] * lengths[2] > stream.host_room) {
    const int axis = std::ranges::max({0, 1, 2}, {}, can_spare);
    if (can_spare(axis) <= 1) break;
    const Index count = ++counts[axis];
    lengths[axis] = std::max(least_length(whole[axis], overlap[axis]),
                             (whole[axis] + (count - 1) * (overlap[axis] + 1)) / count);
  }
  return lengths;
}

Box box_in_volume(const ArraySpec& spec, const BlurLayout& layout, Index volume,
                  const Box& within) {
  Box box;
  for (const Index at : spec.position(volume * layout.image.voxels())) box.push_back({at, at + 1});
  const int dimensions = layout.image.dimensions;
  std::copy(within.end() - dimensions, within.end(), box.end() - dimensions);
  return box;
}

Arrays psf_input(const StreamedCall& stream, const BlurLayout& layout, Index volume) {
  if (!stream.inputs.contains("psf")) return {};
  Box box = whole_box(stream.inputs.at("psf"));
  if (layout.psfs > 1) box[0] = {layout.psf_of(volume), layout.psf_of(volume) + 1};
  return {{"psf", stream.read("psf", box)}};
}

Parameters tile_parameters(const StreamedCall& stream, const BlurLayout& layout) {
  Parameters parameters = stream.parameters;
  parameters.values["dimensions"] = Index{layout.image.dimensions};
  return parameters;
}

}  // namespace lockstep::deconvolution
