#pragma once

#include "core/array/array.hpp"

namespace lockstep {

bool contains(const Box& outer, const Box& inner);

/// The inner box, counted from the outer one's corner.
Box within(const Box& outer, Box inner);

/// The least box that contains both.
Box hull(Box a, const Box& b);

/// The elements inside one box of an array that may not exist as a whole.
struct Piece {
  Array array;
  ArraySpec whole;
  Box box;

  [[nodiscard]] bool is_whole() const { return box == whole_box(whole); }
  [[nodiscard]] bool covers(const Box& wanted) const { return contains(box, wanted); }

  /// `wanted` is counted in the whole, and must be covered.
  [[nodiscard]] Array cut(const Box& wanted) const { return crop(array, within(box, wanted)); }
};

Piece piece_of(const Array& array);

/// Lays arrays of one shape and type along a new first axis.
class Stack {
 public:
  explicit Stack(Axis along) : along_(std::move(along)) {}

  void add(const Array& slice);

  /// Once it has as many as the axis is long.
  [[nodiscard]] Array array() const { return {spec_, memory_}; }

 private:
  Axis along_;
  Index count_ = 0;
  ArraySpec spec_;
  Memory memory_;
};

}  // namespace lockstep
