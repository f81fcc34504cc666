#include "core/array/make.hpp"

#include "core/base/random.hpp"

namespace lockstep {

Array array_from(const ArraySpec& spec, const std::function<double(Index)>& value) {
  Array array(spec);
  with_type(spec.dtype, [&]<class T>(T) {
    const auto out = array.writable<T>();
#pragma omp parallel for if (out.size() > 100000)
    for (Index i = 0; i < std::ssize(out); ++i) out[i] = static_cast<T>(value(i));
  });
  return array;
}

Array random_array(const ArraySpec& spec, std::uint64_t seed, double low, double high) {
  const Random random(seed);
  return array_from(spec, [&](Index i) { return low + (high - low) * random.uniform(i); });
}

std::vector<double> values_of(const Array& array) {
  const Array parts = parts_of(array);
  std::vector<double> values(parts.size());
  parts.read(0, values);
  return values;
}

ArraySpec image_spec(const Shape& shape, DType dtype) { return {dtype, unnamed_axes(shape), {}}; }

}  // namespace lockstep
