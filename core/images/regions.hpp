#pragma once

#include "core/images/volumes.hpp"
#include "core/stage/declaration.hpp"

namespace lockstep::images {

/// A region's sums of z, y and x; of zz, yy, xx, zy, zx and yx; and of its elements' neighbours
/// that are not its own, along x, along y and along the two diagonals.
constexpr Index shape_sums = 13;

/// What `regions` measures, and how its table is made of what a backend sums.
class RegionTable {
 public:
  RegionTable(const InputSpecs& inputs, const Parameters& parameters);

  [[nodiscard]] Names columns() const;

  /// `plain` has the table in pixels of the input, if that has the labels' shape, and then that of
  /// each channel. `sums` has the shape sums of each of their rows.
  [[nodiscard]] Numbers complete(const std::vector<Numbers>& plain, const Shape& sums) const;

  ArraySpec labels;
  Volumes shape;
  bool in_pixels;
  Index plain_rows;
  bool alike;  ///< Whether the input has the labels' shape.
  Index channels = 0;
  Index channel_stride = 1;

 private:
  void add_shape(Numbers& table, const double* row, const Index* sums) const;

  std::string channel_axis_;
  std::string unit_;
  std::array<double, 3> spacing_{1, 1, 1};  ///< Along z, y and x.
};

}  // namespace lockstep::images
