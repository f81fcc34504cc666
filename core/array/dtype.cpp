#include "core/array/dtype.hpp"

namespace lockstep {
namespace {

template <class Predicate>
std::optional<DType> find_if(Predicate matches) {
  for (int i = 0; i <= static_cast<int>(DType::complex128); ++i) {
    if (matches(static_cast<DType>(i))) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace

Index size_of(DType dtype) {
  return with_type(dtype, [](auto zero) { return Index{sizeof zero}; }) *
         (is_complex(dtype) ? 2 : 1);
}

char kind_of(DType dtype) {
  if (is_complex(dtype)) return 'c';
  return with_type(dtype, []<class T>(T) {
    if (std::is_floating_point_v<T>) return 'f';
    return std::is_signed_v<T> ? 'i' : 'u';
  });
}

std::string name_of(DType dtype) {
  const std::string bits = std::to_string(8 * size_of(dtype));
  if (is_complex(dtype)) return "complex" + bits;
  if (kind_of(dtype) == 'f') return "float" + bits;
  return (kind_of(dtype) == 'u' ? "uint" : "int") + bits;
}

std::optional<DType> find_dtype(char kind, Index bytes) {
  return find_if([&](DType dtype) { return kind_of(dtype) == kind && size_of(dtype) == bytes; });
}

std::optional<DType> find_dtype(std::string_view name) {
  return find_if([&](DType dtype) { return name_of(dtype) == name; });
}

std::vector<std::string> dtype_names() {
  std::vector<std::string> names;
  find_if([&](DType dtype) { return names.emplace_back(name_of(dtype)).empty(); });
  return names;
}

}  // namespace lockstep
