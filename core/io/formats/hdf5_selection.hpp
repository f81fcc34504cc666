#pragma once

#include "core/io/hdf5_object.hpp"

namespace lockstep::io::hdf5 {

/// A set of elements of an HDF5 dataspace, taken in row-major order.
class SpaceSelection {
 public:
  explicit SpaceSelection(Object space) : space_(std::make_shared<Object>(std::move(space))) {}
  /// Selects a box of an array of that shape.
  SpaceSelection(const Shape& shape, const Box& box);

  [[nodiscard]] hid_t id() const { return space_->id(); }
  [[nodiscard]] Index count() const;
  /// The smallest box around the elements. The selection must not be empty.
  [[nodiscard]] Box bounds() const;
  /// Selects the same indices in an array of that shape. Returns nothing if some lie outside it.
  [[nodiscard]] std::optional<SpaceSelection> within(const Shape& shape) const;

  /// Pairs this selection's elements in order with those of `other`, and returns the partners of
  /// the elements in `part`.
  [[nodiscard]] SpaceSelection project(const SpaceSelection& part,
                                       const SpaceSelection& other) const;

  /// The remaining functions are for an unlimited selection, which repeats a block along one axis.
  [[nodiscard]] std::optional<int> unlimited_axis() const;
  [[nodiscard]] Index block_length() const;
  /// The number of selected indices along the unlimited axis that are below `end`.
  [[nodiscard]] Index indices_below(Index end) const;
  /// Keeps a range of the selected indices along the unlimited axis, which are numbered from 0.
  [[nodiscard]] SpaceSelection part(Range indices) const;

 private:
  std::shared_ptr<const Object> space_;
};

/// The number of elements in the union of the selections.
Index count_in_any(std::vector<SpaceSelection> selections);

}  // namespace lockstep::io::hdf5
