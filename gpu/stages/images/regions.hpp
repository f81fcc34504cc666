#pragma once

#include <array>

#include "core/stages/images/region_shape.hpp"
#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"
#include "gpu/stages/primitives/lines.hpp"

namespace lockstep::gpu {

/// Writes the table of regions in pixels. `lengths` has six axes, of which the table gives the last
/// `rank`.
void measure_regions(RealArray values, RealArray labels, std::array<Index, 6> lengths, int rank,
                     double* table, Index rows, Tally* unlisted);

/// Writes the values at one index along the lines, `copies` times over.
void take_channel(RealArray values, LineSet lines, Index channel, Index copies, double* out);

/// Adds each region's moments and crossings to its images::shape_sums sums.
void sum_shapes(RealArray labels, Volumes shape, Index rows, Tally* sums);

/// The table of `regions` with all its columns. It has no row for the background.
struct FullTable {
  double* cells;
  Index rows;
  Index width;

  /// Copies the first `lead` columns of a table in pixels, and puts its intensities and their sum
  /// from `column` on.
  void take_intensities(const double* plain, Index lead, Index column) const;
  void take_shapes(images::ShapeUnits units, const Tally* sums) const;
};

}  // namespace lockstep::gpu
