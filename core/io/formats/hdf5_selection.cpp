#include "core/io/formats/hdf5_selection.hpp"

#include <algorithm>

#include "core/array/piece.hpp"

namespace lockstep::io::hdf5 {
namespace {

using Dimensions = std::vector<hsize_t>;
constexpr const char* selecting = "selecting elements";

struct Hyperslab {
  explicit Hyperslab(hid_t space)
      : start(std::max(0, H5Sget_simple_extent_ndims(space))),
        stride(start),
        count(start),
        block(start) {
    if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0)
      return;
    check(H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data()),
          selecting);
    for (std::size_t i = 0; i < start.size(); ++i) {
      if (count[i] == H5S_UNLIMITED || block[i] == H5S_UNLIMITED) unlimited = static_cast<int>(i);
    }
  }

  Dimensions start, stride, count, block;
  int unlimited = -1;
};

}  // namespace

SpaceSelection::SpaceSelection(const Shape& shape, const Box& box)
    : SpaceSelection(make_space(shape)) {
  if (box.empty()) return;
  Dimensions start;
  Dimensions count;
  for (const Range& range : box) {
    start.push_back(range.from);
    count.push_back(range.size());
  }
  check(H5Sselect_hyperslab(id(), H5S_SELECT_SET, start.data(), nullptr,
                            Dimensions(box.size(), 1).data(), count.data()),
        selecting);
}

Index SpaceSelection::count() const { return H5Sget_select_npoints(id()); }

Box SpaceSelection::bounds() const {
  Dimensions first(H5Sget_simple_extent_ndims(id()));
  Dimensions last(first);
  if (!first.empty()) check(H5Sget_select_bounds(id(), first.data(), last.data()), selecting);
  Box box;
  for (std::size_t i = 0; i < first.size(); ++i)
    box.push_back({static_cast<Index>(first[i]), static_cast<Index>(last[i]) + 1});
  return box;
}

std::optional<SpaceSelection> SpaceSelection::within(const Shape& shape) const {
  SpaceSelection fitted(make_space(shape));
  if (H5Sget_select_type(id()) == H5S_SEL_ALL) return fitted;
  Box whole;
  for (const Index extent : shape) whole.push_back({0, extent});
  if (!contains(whole, bounds())) return std::nullopt;
  check(H5Sselect_copy(fitted.id(), id()), selecting);
  return fitted;
}

SpaceSelection SpaceSelection::project(const SpaceSelection& part,
                                       const SpaceSelection& other) const {
  return SpaceSelection({H5Sselect_project_intersection(id(), other.id(), part.id()), selecting});
}

std::optional<int> SpaceSelection::unlimited_axis() const {
  const int axis = Hyperslab(id()).unlimited;
  return axis < 0 ? std::nullopt : std::optional(axis);
}

Index SpaceSelection::block_length() const {
  const Hyperslab slab(id());
  return slab.block.at(slab.unlimited) == H5S_UNLIMITED
             ? 1
             : static_cast<Index>(slab.block[slab.unlimited]);
}

Index SpaceSelection::indices_below(Index end) const {
  const Hyperslab slab(id());
  const Index span = std::max<Index>(0, end - static_cast<Index>(slab.start.at(slab.unlimited)));
  if (slab.block[slab.unlimited] == H5S_UNLIMITED) return span;
  const Index stride = std::max<Index>(1, static_cast<Index>(slab.stride[slab.unlimited]));
  return span / stride * block_length() + std::min(span % stride, block_length());
}

SpaceSelection SpaceSelection::part(Range indices) const {
  Hyperslab slab(id());
  const int axis = slab.unlimited;
  const auto length = static_cast<hsize_t>(std::max<Index>(1, block_length()));
  if (slab.block.at(axis) == H5S_UNLIMITED) slab.stride[axis] = 1;
  const hsize_t first = slab.start[axis];
  SpaceSelection chosen(Object(H5Scopy(id()), selecting));
  H5Sselect_none(chosen.id());
  // Selects the whole blocks, and then the start of one more. `indices` begins at a block's start.
  const hsize_t whole = indices.size() / length;
  for (const auto& [skipped, count, block] :
       {std::tuple(hsize_t{0}, whole, length), {whole, 1, indices.size() % length}}) {
    if (count == 0 || block == 0) continue;
    slab.start[axis] = first + (indices.from / length + skipped) * slab.stride[axis];
    slab.count[axis] = count;
    slab.block[axis] = block;
    check(H5Sselect_hyperslab(chosen.id(), H5S_SELECT_OR, slab.start.data(), slab.stride.data(),
                              slab.count.data(), slab.block.data()),
          selecting);
  }
  return chosen;
}

Index count_in_any(std::vector<SpaceSelection> selections) {
  for (const SpaceSelection& selection : selections) {
    if (H5Sget_select_type(selection.id()) == H5S_SEL_ALL) return selection.count();
  }
  // The selections are merged in pairs, as adding each to a running union would take quadratic
  // time.
  for (std::size_t step = 1; step < selections.size(); step *= 2) {
    for (std::size_t i = 0; i + step < selections.size(); i += 2 * step)
      selections[i] = SpaceSelection(
          {H5Scombine_select(selections[i].id(), H5S_SELECT_OR, selections[i + step].id()),
           selecting});
  }
  return selections.empty() ? 0 : selections[0].count();
}

}  // namespace lockstep::io::hdf5
