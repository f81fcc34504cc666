#pragma once

#include "core/io/hdf5_object.hpp"

namespace lockstep::io::hdf5 {

/// Some elements of a dataspace, in row-major order.
class Selection {
 public:
  explicit Selection(Object space) : space_(std::make_shared<Object>(std::move(space))) {}
  /// A box of an array of that shape.
  Selection(const Shape& shape, const Box& box);

  [[nodiscard]] hid_t id() const { return space_->id(); }
  [[nodiscard]] Index count() const;
  /// The least box around them; there must be some.
  [[nodiscard]] Box bounds() const;
  /// The same indices of an array of that shape. Nothing if some lie outside it.
  [[nodiscard]] std::optional<Selection> within(const Shape& shape) const;

  /// Pairs its elements in turn with those of `other`, and gives the partners of those in `part`.
  [[nodiscard]] Selection carry(const Selection& part, const Selection& other) const;

  /// These are for a selection that repeats a block along one axis without end.
  [[nodiscard]] std::optional<int> endless_axis() const;
  [[nodiscard]] Index block_length() const;
  /// How many of its indices along that axis are below `end`.
  [[nodiscard]] Index indices_below(Index end) const;
  /// Those of its indices along that axis, counted among its own.
  [[nodiscard]] Selection part(Range indices) const;

 private:
  std::shared_ptr<const Object> space_;
};

/// How many elements are in any of the selections, which may overlap.
Index count_in_any(std::vector<Selection> selections);

}  // namespace lockstep::io::hdf5
