#include "core/io/formats/zarr/grid.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace lockstep::io::zarr {

Index product_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

Shape shape_of(const Box& box) {
  Shape shape(box.size());
  std::ranges::transform(box, shape.begin(), &Range::size);
  return shape;
}

Shape strides_of(const Shape& shape, const std::vector<int>& order) {
  Shape strides(shape.size());
  for (Index i = std::ssize(shape) - 1, stride = 1; i >= 0; --i) {
    const Index axis = order.empty() ? i : order[i];
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  return strides;
}

Index offset_of(const Box& inner, const Box& outer, const Shape& strides) {
  Index offset = 0;
  for (std::size_t axis = 0; axis < inner.size(); ++axis)
    offset += (inner[axis].from - outer[axis].from) * strides[axis];
  return offset;
}

Cells::Cells(Box box, Shape cell) : box_(std::move(box)), cell_(std::move(cell)) {
  for (std::size_t axis = 0; axis < box_.size(); ++axis)
    counts_.push_back(divided_up(box_[axis].to, cell_[axis]) - box_[axis].from / cell_[axis]);
}

Shape Cells::position(Index i) const {
  Shape position(box_.size());
  for (Index axis = std::ssize(box_) - 1; axis >= 0; --axis) {
    position[axis] = box_[axis].from / cell_[axis] + i % counts_[axis];
    i /= counts_[axis];
  }
  return position;
}

Box Cells::whole(Index i) const {
  Box box;
  for (const Index index : position(i)) {
    const Index side = cell_[box.size()];
    box.push_back({index * side, (index + 1) * side});
  }
  return box;
}

Box Cells::part(Index i) const {
  Box box = whole(i);
  for (std::size_t axis = 0; axis < box.size(); ++axis)
    box[axis] = {std::max(box[axis].from, box_[axis].from), std::min(box[axis].to, box_[axis].to)};
  return box;
}

void copy_block(const std::byte* from, std::span<const Index> from_strides, std::byte* to,
                std::span<const Index> to_strides, std::span<const Index> shape, Index width) {
  if (shape.empty() || (shape.size() == 1 && from_strides[0] == 1 && to_strides[0] == 1)) {
    std::memcpy(to, from, width * (shape.empty() ? 1 : shape[0]));
    return;
  }
  for (Index i = 0; i < shape[0]; ++i) {
    const std::byte* in = from + i * from_strides[0] * width;
    std::byte* out = to + i * to_strides[0] * width;
    if (shape.size() == 1) {
      std::memcpy(out, in, width);
    } else {
      copy_block(in, from_strides.subspan(1), out, to_strides.subspan(1), shape.subspan(1), width);
    }
  }
}

}  // namespace lockstep::io::zarr
