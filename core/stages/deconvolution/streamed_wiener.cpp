// A Wiener filter is a circular convolution on the padded grid. Its kernel has no end, but little
// of it lies far out. So a tile is a box of that grid with a wide margin, filtered as if periodic.

#include <algorithm>

#include "core/stages/deconvolution/blur_model.hpp"
#include "core/stages/deconvolution/tiles.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/primitives/fft_convolve.hpp"

namespace lockstep::deconvolution {
namespace {

/// The two margins of a tile together.
Shape wiener_overlap(const BlurLayout& layout) {
  Shape overlap = sides_of(layout.psf);
  for (Index& side : overlap) side = 2 * (side + 32);
  return overlap;
}

/// What a tile is along one axis.
struct TileSide {
  Range own;
  Index margin;   ///< The number of voxels before its own.
  Shape sources;  ///< The image's index for each voxel.
};

/// The image's index for a position on the grid, into whose padding it is reflected from both ends.
Index reflected_index(Index position, Index length, Index grid) {
  position = (position % grid + grid) % grid;
  if (2 * position >= length + grid) position -= grid;
  position = (position % (2 * length) + 2 * length) % (2 * length);
  return std::min(position, 2 * length - 1 - position);
}

std::vector<TileSide> sides_along(Index whole, Index grid, Index length, Index overlap) {
  const bool cut = length < whole;
  const Index step = cut ? length - overlap : whole;
  std::vector<TileSide> sides;
  for (Index from = 0; from < whole; from += step) {
    TileSide& side = sides.emplace_back(TileSide{{from, std::min(whole, from + step)},
                                                 cut ? overlap / 2 : 0,
                                                 Shape(cut ? fast_fft_length(length) : grid)});
    for (Index i = 0; i < std::ssize(side.sources); ++i)
      side.sources[i] = reflected_index(from - side.margin + i, whole, grid);
  }
  return sides;
}

/// The runs of the image's indices that a side takes: those near it, and those at the other end.
std::vector<Range> runs_of(Shape indices) {
  std::ranges::sort(indices);
  std::vector<Range> runs;
  for (const Index index : indices) {
    if (runs.empty() || index > runs.back().to) runs.push_back({index, index});
    runs.back().to = index + 1;
  }
  return runs;
}

using TileSides = std::array<TileSide, 3>;

/// Copies into a tile those of its voxels that come from a box of the image.
void copy_into_tile(const Array& part, const Box& box, const TileSides& sides, const Array& tile) {
  const Index size = size_of(part.spec().dtype);
  const auto inside = [&](int axis, Index at) { return at >= box[axis].from && at < box[axis].to; };
  std::byte* place = tile.memory().bytes().data();
  for (const Index z : sides[0].sources) {
    for (const Index y : sides[1].sources) {
      const Index line = ((z - box[0].from) * box[1].size() + y - box[1].from) * box[2].size();
      for (const Index x : sides[2].sources) {
        if (inside(0, z) && inside(1, y) && inside(2, x))
          std::copy_n(&part.memory().bytes()[(line + x - box[2].from) * size], size, place);
        place += size;
      }
    }
  }
}

void filter_tile(StreamedCall& stream, const BlurLayout& layout, Index volume,
                 const TileSides& sides, Arrays inputs) {
  const ArraySpec& whole = stream.inputs.at("input");
  const auto placed = [&](const Box& box) { return box_in_volume(whole, layout, volume, box); };
  Box own;
  for (const TileSide& side : sides) own.push_back(side.own);
  const Array& tile = inputs["input"] = Array(images::resized(
      crop(whole, placed(own)), {1, std::ssize(sides[0].sources), std::ssize(sides[1].sources),
                                 std::ssize(sides[2].sources), layout.image.dimensions}));
  for (const Range z : runs_of(sides[0].sources)) {
    for (const Range y : runs_of(sides[1].sources)) {
      for (const Range x : runs_of(sides[2].sources))
        copy_into_tile(stream.read("input", placed({z, y, x})), {z, y, x}, sides, tile);
    }
  }
  Parameters parameters = tile_parameters(stream, layout);
  parameters.values["border"] = "periodic";
  const Array sharp = stream.run(stream.stage, inputs, parameters)[0];
  Box kept = whole_box(sharp.spec());
  for (int back = 1; back <= layout.image.dimensions; ++back) {
    const TileSide& side = sides.end()[-back];
    kept.end()[-back] = {side.margin, side.margin + side.own.size()};
  }
  stream.write(0, placed(own), {crop(stream.outputs[0], placed(own)), crop(sharp, kept).memory()});
}

void stream_wiener(StreamedCall& stream) {
  const BlurLayout layout = layout_of(stream.inputs, stream.parameters);
  const Shape overlap = wiener_overlap(layout);
  const Shape lengths = tile_lengths(stream, layout, overlap);
  const auto along = [&](int axis) {
    return sides_along(sides_of(layout.image)[axis], sides_of(layout.grid)[axis], lengths[axis],
                       overlap[axis]);
  };
  const std::array sides{along(0), along(1), along(2)};
  const std::size_t count =
      layout.image.count * sides[0].size() * sides[1].size() * sides[2].size();
  std::size_t done = 0;
  for (Index volume = 0; volume < layout.image.count; ++volume) {
    const Arrays psf = psf_input(stream, layout, volume);
    for (const TileSide& z : sides[0]) {
      for (const TileSide& y : sides[1]) {
        for (const TileSide& x : sides[2]) {
          stream.report(done++, count);
          filter_tile(stream, layout, volume, {z, y, x}, psf);
        }
      }
    }
  }
}

}  // namespace

std::optional<Streaming> streamed_wiener(const BlurLayout& layout,
                                         const Parameters& /*parameters*/) {
  return Streaming{least_tile_room(layout, wiener_overlap(layout)), stream_wiener};
}

}  // namespace lockstep::deconvolution
