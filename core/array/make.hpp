#pragma once

#include <functional>

#include "core/array/array.hpp"

// Makes an array from a formula. In a complex array, offsets count real and imaginary parts.
namespace lockstep {

Array array_from(const ArraySpec& spec, const std::function<double(Index offset)>& value);

/// Makes an array of values drawn uniformly from `low` to `high`.
Array random_array(const ArraySpec& spec, std::uint64_t seed, double low = 0, double high = 1);

/// The spec of an array of that shape with the default axis names.
ArraySpec image_spec(const Shape& shape, DType dtype = DType::float32);

/// All elements as doubles. A complex array gives real and imaginary parts in turn.
std::vector<double> values_of(const Array& array);

}  // namespace lockstep
