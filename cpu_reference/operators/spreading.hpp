#pragma once

#include <array>
#include <span>

#include "core/stages/images/volumes.hpp"
#include "cpu_reference/operators/gridding_kernel.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu::operators {

/// Goes between the samples of one trajectory and periodic grids, by the gridding kernel. Both
/// directions take `count` grids, and as many runs of samples, end to end.
template <class T>
class Spreading {
 public:
  /// The points have kx, ky and perhaps kz in turn, in cycles per pixel.
  Spreading(std::span<const double> points, const Volumes& grid)
      : points_(points), grid_(grid), samples_(std::ssize(points) / grid.dimensions) {
    layers_.resize(grid.dimensions == 3 ? grid.depth : grid.height);
    for (Index sample = 0; sample < samples_; ++sample)
      layers_[wrapped(first_cell(sample, grid.dimensions - 1), layers())].push_back(sample);
  }

  template <class E>
  void interpolate(const E* grids, Index count, E* values, const Monitor& monitor) const {
    parallel_for(layers(), monitor, [&](Index layer) {
      for (const Index sample : layers_[layer]) {
        const Footprint around = footprint_of(sample);
        for (Index image = 0; image < count; ++image) {
          const E* grid = grids + image * grid_.voxels();
          E sum{};
          each_row(around, {0, layers()}, [&](Index row, T weight) {
            E line{};
            for (int x = 0; x < gridding_taps; ++x)
              line += around[0].weights[x] * grid[row + around[0].cells[x]];
            sum += weight * line;
          });
          values[image * samples_ + sample] = sum;
        }
      }
    });
  }

  /// Adds to the grids. A thread has a band of layers, so each cell's sum is in a fixed order.
  template <class E>
  void spread(const E* values, Index count, E* grids, const Monitor& monitor) const {
    constexpr Index band_layers = 16;
    parallel_ranges(layers(), band_layers, monitor, [&](Range band) {
      const Index reaching = std::min(layers(), band.size() + gridding_taps - 1);
      for (Index layer = band.to - reaching; layer < band.to; ++layer) {
        for (const Index sample : layers_[wrapped(layer, layers())]) {
          const Footprint around = footprint_of(sample);
          for (Index image = 0; image < count; ++image) {
            E* grid = grids + image * grid_.voxels();
            each_row(around, band,
                     [&, own = values[image * samples_ + sample]](Index row, T weight) {
                       const E value = weight * own;
                       for (int x = 0; x < gridding_taps; ++x)
                         grid[row + around[0].cells[x]] += around[0].weights[x] * value;
                     });
          }
        }
      }
    });
  }

 private:
  /// The cells that a sample touches along one axis, and their weights.
  struct Taps {
    std::array<Index, gridding_taps> cells;
    std::array<T, gridding_taps> weights;
  };
  using Footprint = std::array<Taps, 3>;

  static Index wrapped(Index cell, Index length) { return (cell % length + length) % length; }

  /// A layer is a plane of a volume, or a row of an image.
  [[nodiscard]] Index layers() const { return std::ssize(layers_); }

  [[nodiscard]] Index length_of(int k) const {
    return std::array{grid_.width, grid_.height, grid_.depth}[k];
  }

  [[nodiscard]] Wide<T> place_of(Index sample, int k) const {
    return Wide<T>{points_[sample * grid_.dimensions + k]} * static_cast<Wide<T>>(length_of(k));
  }

  [[nodiscard]] Index first_cell(Index sample, int k) const {
    return static_cast<Index>(std::ceil(place_of(sample, k) - ct::gridding_reach));
  }

  [[nodiscard]] Footprint footprint_of(Index sample) const {
    Footprint around{};
    for (int k = 0; k < grid_.dimensions; ++k) {
      const Index first = first_cell(sample, k);
      const Index length = length_of(k);
      Index cell = wrapped(first, length);
      for (int i = 0; i < gridding_taps; ++i) {
        around[k].cells[i] = std::exchange(cell, cell + 1 < length ? cell + 1 : 0);
        around[k].weights[i] =
            gridding_kernel(static_cast<T>(static_cast<Wide<T>>(first + i) - place_of(sample, k)));
      }
    }
    return around;
  }

  /// Visits the offset and the weight of each of a footprint's rows within those layers.
  template <class Visit>
  void each_row(const Footprint& around, Range band, Visit visit) const {
    const Taps& outer = around[grid_.dimensions - 1];
    for (int i = 0; i < gridding_taps; ++i) {
      if (outer.cells[i] < band.from || outer.cells[i] >= band.to) continue;
      if (grid_.dimensions == 2) {
        visit(outer.cells[i] * grid_.width, outer.weights[i]);
        continue;
      }
      for (int y = 0; y < gridding_taps; ++y)
        visit((outer.cells[i] * grid_.height + around[1].cells[y]) * grid_.width,
              outer.weights[i] * around[1].weights[y]);
    }
  }

  std::span<const double> points_;
  Volumes grid_;
  Index samples_;
  std::vector<Shape> layers_;  ///< The samples by the first layer that they touch.
};

}  // namespace lockstep::cpu::operators
