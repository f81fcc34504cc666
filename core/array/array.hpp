#pragma once

#include <map>
#include <span>
#include <stdexcept>
#include <vector>

#include "core/array/memory.hpp"
#include "core/array/regrid.hpp"
#include "core/array/spec.hpp"

namespace lockstep {

/// A dense array on the host. Copies share their elements, so an array is filled by the code that
/// makes it and is never changed afterwards.
class Array {
 public:
  Array() : Array(ArraySpec()) {}

  /// Makes an array of zeros.
  explicit Array(ArraySpec spec) : spec_(std::move(spec)), memory_(spec_.bytes()) {}
  Array(ArraySpec spec, Memory memory);

  [[nodiscard]] const ArraySpec& spec() const { return spec_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] Index size() const { return std::ssize(memory_.bytes()) / size_of(spec_.dtype); }

  /// The elements, which must have type T. A complex array gives real and imaginary parts in turn.
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    return elements<T>();
  }

  template <class T>
  [[nodiscard]] std::span<T> writable() {
    return elements<T>();
  }

  /// Converts the elements from offset `first` on to doubles. Complex elements give their
  /// magnitudes.
  void read(Index first, std::span<double> out) const;

  /// Reads one element as a double. This is too slow for loops over large arrays.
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

/// A box is a range of indices along each axis of an array.
using Box = std::vector<Range>;

Box whole_box(const ArraySpec& spec);

/// Returns the part inside the box, with its attributes adjusted to match.
ArraySpec crop(ArraySpec spec, const Box& box);
Array crop(const Array& array, const Box& box);

/// Axis i of the result is axis order[i] of the argument.

Array transpose(const Array& array, const std::vector<int>& order);

/// Converts the array to a float or complex type. An array of that type is not copied.
Array convert(const Array& array, DType to);

/// Views a complex array as a real one with a last axis "part" of length two. Any other array is
/// returned as it is.
Array parts_of(const Array& array);

/// Counts NaNs and infinities. The real and imaginary parts of a complex element count separately.
Index count_not_finite(const Array& array);
bool has_finite(const Array& array);

/// Whether the two arrays have the same type, shape and bits.
bool same_bits(const Array& a, const Array& b);

/// Copies the bytes of `from` into `to`, which must have the same size.
void copy_elements(const Array& from, const Array& to);

}  // namespace lockstep
