#pragma once

#include "gpu/operators/gridding_kernel.cuh"
#include "gpu/operators/spreading.hpp"

// Samples are sorted into bins of 16 x 8 x 8 cells. A bin's tile is the 22 x 14 x 14 cells that its
// samples touch, or for images 22 x 14 cells of 16 of them.
namespace lockstep::gpu::spreading {

using Sample = Spreading::Sample;

constexpr int taps = kernel_taps;
constexpr int bin_width = 16;
constexpr int bin_side = 8;
constexpr int tile_width = bin_width + taps - 1;
constexpr int tile_side = bin_side + taps - 1;
constexpr int plane_cells = tile_width * tile_side;
constexpr int banks = 16;  // Shared memory's, for values of eight bytes.

/// A grid's bins along x, y and z.
struct Bins {
  constexpr explicit Bins(const Volumes& grid)
      : across(static_cast<int>(grid.width / bin_width)),
        down(static_cast<int>(grid.height / bin_side)),
        deep(grid.dimensions == 3 ? static_cast<int>(grid.depth / bin_side) : 1) {}

  [[nodiscard]] constexpr int in_frame() const { return across * down * deep; }

  int across;
  int down;
  int deep;
};

}  // namespace lockstep::gpu::spreading
