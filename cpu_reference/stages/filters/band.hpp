#pragma once

#include <algorithm>
#include <span>

#include "cpu_reference/border.hpp"
#include "cpu_reference/stage.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {

/// The number of pixels that a filter works on side by side. A band's rows may be read that far
/// past their end.
constexpr Index band_lanes = 64;

/// Some rows of one image with all that lies within a radius of them, the border included.
template <class V>
struct RowBand {
  std::vector<V> values;
  Index radius = 0;  ///< The radius along x.
  Index radius_y = 0;
  Index radius_z = 0;
  Index rows = 0;
  Index width = 0;
  Index first = 0;  ///< The offset of its first pixel in the whole array.

  [[nodiscard]] Index pitch() const { return width + 2 * radius; }

  /// Column 0 of the band's row y, in the slice dz away.
  [[nodiscard]] const V* row(Index dz, Index y) const {
    return &values[((dz + radius_z) * (rows + 2 * radius_y) + y + radius_y) * pitch() + radius];
  }
};

/// How far a window reaches along each axis.
struct Radii {
  Index z;
  Index y;
  Index x;

  static Radii of_cube(const Volumes& shape, Index radius) {
    return {shape.along_z(radius), radius, radius};
  }
};

/// Calls `body` with bands that cover the array. `make` gives a band's value for an element's.
template <class S, class Make, class Body>
void each_band(std::span<const S> in, const Volumes& shape, Radii radii, Border border,
               const Monitor& monitor, Make make, Body body) {
  const Index radius = radii.x;
  const Index height = std::clamp<Index>(4 * radii.y, 16, 64);
  const Index across = (shape.height + height - 1) / height;
  parallel_ranges(shape.count * shape.depth * across, radius < 4 ? 4 : 1, monitor, [&](Range run) {
    RowBand<decltype(make(S{}))> band{{}, radius, radii.y, radii.z, 0, shape.width};
    for (Index i = run.from; i < run.to; ++i) {
      const VoxelIndex top = start_of_row(shape, i / across * shape.height + i % across * height);
      band.first = offset_of(shape, top);
      band.rows = std::min(height, shape.height - top.y);
      const Index lines = band.rows + 2 * radii.y;
      band.values.resize((2 * band.radius_z + 1) * lines * band.pitch() + band_lanes);
      for (Index line = 0; line < (2 * band.radius_z + 1) * lines; ++line) {
        const Index z = source_index(top.z + line / lines - band.radius_z, shape.depth, border);
        const Index y = source_index(top.y + line % lines - radii.y, shape.height, border);
        auto* out = &band.values[line * band.pitch() + radius];
        if (z < 0 || y < 0) {
          std::fill_n(out - radius, band.pitch(), make(S{}));
          continue;
        }
        std::ranges::transform(in.subspan(offset_of(shape, {top.volume, z, y, 0}), shape.width),
                               out, make);
        for (Index step = 1; step <= radius; ++step) {
          for (const Index x : {-step, shape.width - 1 + step}) {
            const Index source = source_index(x, shape.width, border);
            out[x] = source < 0 ? make(S{}) : out[source];
          }
        }
      }
      body(band);
    }
  });
}

/// Calls `body` with bands that cover a task's input, in the working type T.
template <class T, class Body>
void each_band(const HostTask& task, Index radius, Body body) {
  const Volumes shape = volumes_of(task);
  each_band(
      task.input().values<Stored<T>>(), shape, Radii::of_cube(shape, radius), border_of(task),
      task.monitor, [](Stored<T> value) { return T{value}; }, body);
}

}  // namespace lockstep::cpu
