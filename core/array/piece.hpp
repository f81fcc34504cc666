#pragma once

#include "core/array/array.hpp"

namespace lockstep {

bool contains(const Box& outer, const Box& inner);

/// The inner box in coordinates relative to the outer box's first corner.
Box within(const Box& outer, Box inner);

/// The smallest box that contains both boxes.
Box hull(Box a, const Box& b);

/// The elements inside one box of a larger array, which need not exist in memory as a whole.
struct Piece {
  Array array;
  ArraySpec whole;
  Box box;

  [[nodiscard]] bool is_whole() const { return box == whole_box(whole); }
  [[nodiscard]] bool covers(const Box& wanted) const { return contains(box, wanted); }

  /// Crops to `wanted`, which is in the whole array's coordinates and must be covered.
  [[nodiscard]] Array cut(const Box& wanted) const { return crop(array, within(box, wanted)); }
};

/// The piece that covers all of an array.
Piece piece_of(const Array& array);

/// Erases the attributes of a stack that one of its slices does not share.
void keep_shared_attributes(ArraySpec& stack, const ArraySpec& slice);

/// Stacks arrays of one shape and type along a new first axis.
class Stack {
 public:
  explicit Stack(Axis along) : along_(std::move(along)) {}

  void add(const Array& slice);

  /// The stacked array, which is complete once a slice has been added for each index of the axis.
  [[nodiscard]] Array array() const { return {spec_, memory_}; }

 private:
  Axis along_;
  Index count_ = 0;
  ArraySpec spec_;
  Memory memory_;
};

}  // namespace lockstep
