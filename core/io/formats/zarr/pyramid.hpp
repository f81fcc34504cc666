#pragma once

#include "core/array/source.hpp"

// These functions plan an image's pyramid, and make a part of one level from the level before.
namespace lockstep::io::zarr {

struct PyramidLevel {
  Shape shape;
  Shape factor;  ///< The elements of the finest level that one of this level spans.
};

/// Halves the axes that may shrink, the finely sampled ones first, until a viewer can load the
/// coarsest level at once.
std::vector<PyramidLevel> plan_pyramid(const ArraySpec& spec, const std::vector<bool>& shrinks);

/// Whether the array may hold labels, whose mean would be the label of an unrelated object.
bool may_be_labels(const Source& array, const Monitor& monitor);

/// Shrinks a block by `steps` of 1 or 2 along each axis, into `coarse` from the element `offset`
/// on. Labels take the most frequent value, and other arrays the mean of the finite ones.
void shrink(const Array& fine, const Shape& steps, bool labels, const Array& coarse, Index offset,
            const Monitor& monitor);

}  // namespace lockstep::io::zarr
