#pragma once

#include <functional>

#include "core/array/array.hpp"

// Arrays from formulas. Offsets and values are those of a complex array's parts.
namespace lockstep {

Array array_from(const ArraySpec& spec, const std::function<double(Index offset)>& value);

/// Uniform from `low` to `high`.
Array random_array(const ArraySpec& spec, std::uint64_t seed, double low = 0, double high = 1);

ArraySpec image_spec(const Shape& shape, DType dtype = DType::float32);

std::vector<double> values_of(const Array& array);

}  // namespace lockstep
