#pragma once

#include <cstdint>

#include "core/stages/images/volumes.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

/// Copies `count` values, with 0 where the mask is 0 and where either is not finite. The mask has
/// `period` values, which repeat.
void apply_support(const float* mask, Index period, const float* in, Index count, float* out);

/// Copies the rows for which `kept` is not 0, and clears the others. `kept` has a flag for each y
/// of each volume.
template <class T>
void keep_lines(const T* in, T* out, Volumes rows, const std::uint8_t* kept);

namespace operators {

inline LinearOperator<float> support_mask(const float* mask, Index period, Index count) {
  const auto apply = [=](const float* in, float* out) {
    apply_support(mask, period, in, count, out);
  };
  return {count, count, apply, apply, true};
}

template <class T>
LinearOperator<T> line_mask(const Volumes& rows, const std::uint8_t* kept) {
  const auto apply = [=](const T* in, T* out) { keep_lines(in, out, rows, kept); };
  return {rows.size(), rows.size(), apply, apply, true};
}

}  // namespace operators

}  // namespace lockstep::gpu
