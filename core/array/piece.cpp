#include "core/array/piece.hpp"

#include <algorithm>

#include "core/array/placement.hpp"

namespace lockstep {

bool contains(const Box& outer, const Box& inner) {
  return std::ranges::equal(outer, inner,
                            [](Range a, Range b) { return a.from <= b.from && b.to <= a.to; });
}

Box within(const Box& outer, Box inner) {
  for (std::size_t axis = 0; axis < outer.size(); ++axis)
    inner[axis] = {inner[axis].from - outer[axis].from, inner[axis].to - outer[axis].from};
  return inner;
}

Box hull(Box a, const Box& b) {
  for (std::size_t axis = 0; axis < a.size(); ++axis)
    a[axis] = {std::min(a[axis].from, b[axis].from), std::max(a[axis].to, b[axis].to)};
  return a;
}

Piece piece_of(const Array& array) { return {array, array.spec(), whole_box(array.spec())}; }

void keep_shared_attributes(ArraySpec& stack, const ArraySpec& slice) {
  for (const auto& [name, value] : Attributes::Entries(stack.attributes.entries())) {
    const Attributes::Entries& own = slice.attributes.entries();
    if (own.contains(name) && own.at(name) == value) continue;
    name == attribute::origin.name ? forget_place(stack) : stack.attributes.erase(name);
  }
}

void Stack::add(const Array& slice) {
  if (count_ == 0) {
    spec_ = slice.spec();
    spec_.axes.insert(spec_.axes.begin(), along_);
    memory_ = Memory(spec_.bytes());
  }

  keep_shared_attributes(spec_, slice.spec());
  std::ranges::copy(slice.memory().bytes(),
                    memory_.bytes().begin() + count_++ * slice.spec().bytes());
}

}  // namespace lockstep
