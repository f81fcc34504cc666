#pragma once

#include "core/array/array.hpp"

// These functions cut arrays into chunks, and copy between the two.
namespace lockstep::io::zarr {

constexpr Index divided_up(Index length, Index step) { return (length + step - 1) / step; }

Index product_of(const Shape& shape);
Shape shape_of(const Box& box);

/// The distance between neighbours along each axis, if the axes are stored in that order from the
/// slowest to the fastest. An empty order is row-major.
Shape strides_of(const Shape& shape, const std::vector<int>& order = {});

/// The offset of the first corner of `inner` in an array that begins where `outer` does.
Index offset_of(const Box& inner, const Box& outer, const Shape& strides);

/// The cells of a regular grid that a box touches, in row-major order.
class Cells {
 public:
  Cells(Box box, Shape cell);

  [[nodiscard]] Index count() const { return product_of(counts_); }
  /// The cell's place in the whole grid.
  [[nodiscard]] Shape position(Index i) const;
  /// The whole cell, which may reach beyond the box.
  [[nodiscard]] Box whole(Index i) const;
  /// The part of the cell that is in the box.
  [[nodiscard]] Box part(Index i) const;

 private:
  Box box_;
  Shape cell_;
  Shape counts_;
};

/// Copies a block of elements that have `width` bytes each. The strides count elements.
void copy_block(const std::byte* from, std::span<const Index> from_strides, std::byte* to,
                std::span<const Index> to_strides, std::span<const Index> shape, Index width);

}  // namespace lockstep::io::zarr
