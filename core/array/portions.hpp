#pragma once

#include <functional>

#include "core/array/array.hpp"

namespace lockstep {

/// A function that streams all of an array's elements to a callback, in 1-D portions with their
/// ranges of offsets, from several threads at once. A portion is valid only during the callback.
using Portions = std::function<void(const std::function<void(Range, const Array&)>&)>;

Portions portions_of(const Array& array);

constexpr Index portion_bytes = Index{1} << 22;

/// Passes `bytes` to `take` as a portion that starts at byte `first` of an array of type `dtype`.
void emit_portion(DType dtype, Index first, const Memory& bytes,
                  const std::function<void(Range, const Array&)>& take);

}  // namespace lockstep
