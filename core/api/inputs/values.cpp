#include "core/api/inputs/values.hpp"

#include <cmath>
#include <limits>

namespace lockstep::io {
namespace {

void flatten(const Setting& value, std::span<const Index> shape,
             std::vector<const Setting*>& numbers) {
  if (shape.empty()) return numbers.push_back(&value);
  if (!value.is_list || std::ssize(value.items) != shape[0])
    value.refuse("the rows of values must all be as long");
  for (const Setting& item : value.items) flatten(item, shape.subspan(1), numbers);
}

template <class T>
T element(const Setting& value) {
  const double number = value.as_number("each of the values");
  if constexpr (std::is_integral_v<T>) {
    if (value.integer && std::in_range<T>(*value.integer)) return static_cast<T>(*value.integer);
  } else if (std::abs(number) <= std::numeric_limits<T>::max()) {
    return static_cast<T>(number);
  }
  value.refuse(value.shown + " is no " + name_of(dtype_of<T>()));
}

}  // namespace

FileContents open_values(const Setting& values, DType type) {
  if (is_complex(type))
    values.refuse("the type of values must be a real one, such as float64 or int32");
  Shape shape;
  for (const Setting* level = &values; level->is_list; level = level->items.data()) {
    if (level->items.empty()) level->refuse("the list is empty");
    shape.push_back(std::ssize(level->items));
  }
  std::vector<const Setting*> numbers;
  flatten(values, shape, numbers);
  Array array({type, unnamed_axes(shape), {}});
  with_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < numbers.size(); ++i)
      array.writable<T>()[i] = element<T>(*numbers[i]);
  });
  const auto read = [array](const Box& box, const Monitor&) { return crop(array, box); };
  return {.format = "values", .arrays = {{.spec = array.spec(), .read = read}}};
}

}  // namespace lockstep::io
