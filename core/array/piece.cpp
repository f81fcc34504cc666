#include "core/array/piece.hpp"

#include <algorithm>

namespace lockstep {

bool contains(const Box& outer, const Box& inner) {
  return std::ranges::equal(outer, inner,
                            [](Range a, Range b) { return a.from <= b.from && b.to <= a.to; });
}

Array Piece::cut(Box wanted) const {
  for (std::size_t axis = 0; axis < box.size(); ++axis)
    wanted[axis] = {wanted[axis].from - box[axis].from, wanted[axis].to - box[axis].from};
  return crop(array, wanted);
}

Piece piece_of(const Array& array) { return {array, array.spec(), whole_box(array.spec())}; }

void Stack::add(const Array& slice) {
  if (count_ == 0) {
    spec_ = slice.spec();
    spec_.axes.insert(spec_.axes.begin(), along_);
    memory_ = Memory(spec_.bytes());
  }
  if (slice.spec().attributes.center != spec_.attributes.center) spec_.attributes.center.reset();
  std::ranges::copy(slice.memory().bytes(),
                    memory_.bytes().begin() + count_++ * slice.spec().bytes());
}

}  // namespace lockstep
