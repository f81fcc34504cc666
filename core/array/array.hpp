#pragma once

#include <map>
#include <span>
#include <stdexcept>
#include <vector>

#include "core/array/memory.hpp"
#include "core/array/regrid.hpp"
#include "core/array/spec.hpp"

namespace lockstep {

/// A dense array on the host. Copies share their elements: whoever makes an array fills it, and
/// nobody changes it afterwards.
class Array {
 public:
  Array() : Array(ArraySpec()) {}

  /// An array of zeros.
  explicit Array(ArraySpec spec) : spec_(std::move(spec)), memory_(spec_.bytes()) {}
  Array(ArraySpec spec, Memory memory);

  [[nodiscard]] const ArraySpec& spec() const { return spec_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] Index size() const { return std::ssize(memory_.bytes()) / size_of(spec_.dtype); }

  /// Of a complex array, the real and imaginary parts in turn.
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    return elements<T>();
  }

  template <class T>
  [[nodiscard]] std::span<T> writable() {
    return elements<T>();
  }

  /// Elements of any type, from `first` on; of complex ones, the magnitudes.
  void read(Index first, std::span<double> out) const;

  /// One element of any type. Too slow for loops over large arrays.
  [[nodiscard]] double at(Index offset) const;

 private:
  template <class T>
  [[nodiscard]] std::span<T> elements() const {
    if (dtype_of<T>() != part_of(spec_.dtype))
      throw std::logic_error("array read as the wrong type");
    return {reinterpret_cast<T*>(memory_.bytes().data()), memory_.bytes().size() / sizeof(T)};
  }

  ArraySpec spec_;
  Memory memory_;
};

/// Arrays on the host, by input name.
using Arrays = std::map<std::string, Array>;

/// A range along each axis.
using Box = std::vector<Range>;

Box whole_box(const ArraySpec& spec);

/// The part inside a box, with that part's attributes.
ArraySpec crop(ArraySpec spec, const Box& box);
Array crop(const Array& array, const Box& box);

/// Axis i of the result is axis order[i] of the argument.

Array transpose(const Array& array, const std::vector<int>& order);

/// The array in a float or complex type; itself if it has that type.
Array convert(const Array& array, DType to);

/// A complex array as a real one with a last axis "part" of two; any other array itself.
Array parts_of(const Array& array);

/// Of a complex array, each part counts.
Index count_not_finite(const Array& array);
bool has_finite(const Array& array);

/// Whether both have the same type, shape and bits.
bool same_bits(const Array& a, const Array& b);

/// Both must have the same size in bytes.
void copy_elements(const Array& from, const Array& to);

}  // namespace lockstep
