#pragma once

#include <functional>

#include "core/array/array.hpp"

namespace lockstep {

/// Hands over all of an array's elements, a list at a time with its range, from several threads at
/// once. A list lasts only for the call.
using Portions = std::function<void(const std::function<void(Range, const Array&)>&)>;

Portions portions_of(const Array& array);

constexpr Index portion_bytes = Index{1} << 22;

/// Gives `take` one portion: the bytes from `first` on of an array of that type.
void hand_over(DType dtype, Index first, const Memory& bytes,
               const std::function<void(Range, const Array&)>& take);

}  // namespace lockstep
