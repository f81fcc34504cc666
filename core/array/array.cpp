#include "core/array/array.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>

#include "core/base/parallel.hpp"

namespace lockstep {
namespace {

/// The bytes that one thread copies or compares at a time.
constexpr Index byte_run = Index{1} << 22;

/// Element p of the result is the source's element first + sum of p[axis] * strides[axis].
Array gather(const Array& source, const ArraySpec& spec, Index first, const Shape& strides) {
  Array result(spec);
  const Index length = spec.extent(-1);
  const Index lines = length == 0 ? 0 : result.size() / length;
  const auto copy = [&]<class T>(T) {
    const auto* in = reinterpret_cast<const T*>(source.memory().bytes().data());
    auto* out = reinterpret_cast<T*>(result.memory().bytes().data());
#pragma omp parallel for
    for (Index line = 0; line < lines; ++line) {
      Index offset = first;
      Index rest = line;
      for (int axis = spec.rank() - 2; axis >= 0; --axis) {
        offset += rest % spec.extent(axis) * strides[axis];
        rest /= spec.extent(axis);
      }
      for (Index i = 0; i < length; ++i) out[line * length + i] = in[offset + i * strides.back()];
    }
  };
  with_type(spec.dtype,
            [&]<class T>(T) { is_complex(spec.dtype) ? copy(std::array<T, 2>{}) : copy(T{}); });
  return result;
}

}  // namespace

Array::Array(ArraySpec spec, Memory memory) : spec_(std::move(spec)), memory_(std::move(memory)) {
  if (spec_.bytes() != std::ssize(memory_.bytes())) {
    throw std::length_error("the data's size does not fit " + describe(spec_));
  }
}

void Array::read(Index first, std::span<double> out) const {
  with_type(spec_.dtype, [&]<class T>(T) {
    const auto in = values<T>();
    if (!is_complex(spec_.dtype)) {
      std::ranges::copy(in.subspan(first, out.size()), out.begin());
      return;
    }
    for (Index i = 0; i < std::ssize(out); ++i) {
      out[i] = std::hypot(in[2 * (first + i)], in[2 * (first + i) + 1]);
    }
  });
}

double Array::at(Index offset) const {
  double value = 0;
  read(offset, {&value, 1});
  return value;
}

Box whole_box(const ArraySpec& spec) {
  Box box;
  box.reserve(spec.axes.size());
  for (const Axis& axis : spec.axes) box.push_back({0, axis.size});
  return box;
}

ArraySpec crop(ArraySpec spec, const Box& box) {
  for (int axis = 0; axis < spec.rank(); ++axis)
    spec = resampled(std::move(spec), axis,
                     {static_cast<double>(box[axis].from), 1, box[axis].size()});
  return spec;
}

Array crop(const Array& array, const Box& box) {
  const ArraySpec& spec = array.spec();
  if (box == whole_box(spec)) return array;
  Shape strides(box.size());
  Index first = 0;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    strides[axis] = spec.stride(axis);
    first += box[axis].from * strides[axis];
  }
  return gather(array, crop(spec, box), first, strides);
}

Array transpose(const Array& array, const std::vector<int>& order) {
  if (std::ranges::is_sorted(order)) return array;
  Shape strides(order.size());
  std::ranges::transform(order, strides.begin(),
                         [&](int axis) { return array.spec().stride(axis); });
  return gather(array, transpose(array.spec(), order), 0, strides);
}

Array convert(const Array& array, DType to) {
  const DType from = array.spec().dtype;
  if (from == to) return array;
  if (is_integer(to) || (is_complex(from) && !is_complex(to))) {
    throw std::logic_error(name_of(from) + " cannot be converted to " + name_of(to));
  }
  Array result(array.spec().as(to));
  const std::size_t step = is_complex(to) && !is_complex(from) ? 2 : 1;
  with_type(from, [&]<class From>(From) {
    with_real_type(to, [&]<class To>(To) {
      const auto in = array.values<From>();
      const auto out = result.writable<To>();
#pragma omp parallel for if (in.size() > 1U << 14U)
      for (std::size_t i = 0; i < in.size(); ++i) out[i * step] = static_cast<To>(in[i]);
    });
  });
  return result;
}

Array parts_of(const Array& array) {
  if (!is_complex(array.spec().dtype)) return array;
  ArraySpec spec = array.spec().as(part_of(array.spec().dtype));
  spec.axes.push_back({"part", 2});
  spec.attributes = {};
  return {spec, array.memory()};
}

Index count_not_finite(const Array& array) {
  if (is_integer(array.spec().dtype)) return 0;
  return with_real_type(array.spec().dtype, [&]<class T>(T) {
    const auto values = array.values<T>();
    Index count = 0;
#pragma omp parallel for reduction(+ : count)
    for (std::size_t i = 0; i < values.size(); ++i) count += std::isfinite(values[i]) ? 0 : 1;
    return count;
  });
}

bool has_finite(const Array& array) {
  return with_type(array.spec().dtype, [&]<class T>(T) {
    return std::ranges::any_of(array.values<T>(), [](T value) { return std::isfinite(value); });
  });
}

bool same_bits(const Array& a, const Array& b) {
  if (a.spec().dtype != b.spec().dtype || a.spec().shape() != b.spec().shape()) return false;
  const auto left = a.memory().bytes();
  const auto right = b.memory().bytes();
  std::atomic<bool> same = true;
  parallel_ranges(left.data() == right.data() ? 0 : std::ssize(left), byte_run, {}, [&](Range run) {
    if (same && std::memcmp(&left[run.from], &right[run.from], run.size()) != 0) same = false;
  });
  return same;
}

void copy_elements(const Array& from, const Array& to) {
  const auto bytes = from.memory().bytes();
  parallel_ranges(std::ssize(bytes), byte_run, {}, [&](Range run) {
    std::memcpy(&to.memory().bytes()[run.from], &bytes[run.from], run.size());
  });
}

}  // namespace lockstep
