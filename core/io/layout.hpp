#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "core/io/bytes.hpp"

// This file reads arrays that are stored contiguously, in a plain file or a compressed stream.
namespace lockstep::io {

/// Reads a number at a byte offset of a header.
template <class T>
T number_at(std::string_view header, std::size_t offset, bool swapped = false) {
  std::array<char, sizeof(T)> bytes{};
  if (header.size() < offset + sizeof(T)) throw InputError("its header is cut short");
  for (std::size_t i = 0; i < sizeof(T); ++i)
    bytes[swapped ? sizeof(T) - 1 - i : i] = header[offset + i];
  return std::bit_cast<T>(bytes);
}

/// Where and how an array's elements are stored, starting at the byte `offset`.
struct StorageLayout {
  ArraySpec spec;
  Index offset = 0;
  bool swapped = false;  ///< The values are big-endian.
  bool half = false;     ///< The float32 values are stored in half precision.
};

/// Opens a contiguous array, or throws InputError if the bytes are too few for it. `open` is called
/// again for each read. The first read of a compressed stream continues to the checksum at its end,
/// whatever part it needs.
StoredArray laid_out(const std::function<Bytes()>& open, const StorageLayout& layout);

/// Splits a range of a box's elements into runs that are contiguous in the whole array too. `take`
/// gets each run's offset in the whole array, and its range in the box.
void for_each_run(const ArraySpec& whole, const Box& box, Range range,
                  const std::function<void(Index, Range)>& take);

/// Converts stored elements, which are at the front of `bytes`, to the host's byte order and from
/// half precision.
void decode(const StorageLayout& layout, std::span<std::byte> bytes);

/// Throws InputError if a header claims more `bytes` than `stored` bytes could hold at that
/// compression ratio.
void require_room(const ArraySpec& spec, Index bytes, Index stored, Index ratio = 1);

/// The spec for a shape that a header claims. Throws InputError if no array could have that shape.
ArraySpec claimed_spec(DType dtype, const Shape& shape);

}  // namespace lockstep::io
