#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "core/io/file.hpp"

// This file reads arrays that are stored contiguously, in a plain file or a compressed stream.
namespace lockstep::io {

/// The bytes of an open file, after any decompression.
struct Bytes {
  /// Reads as many bytes as there are, up to the size of `out`, and returns their number.
  std::function<Index(Index offset, std::span<std::byte> out)> read_some;
  Index size = 0;       ///< For a compressed stream, an upper bound on its size.
  bool packed = false;  ///< A compressed stream must be read from front to back, by one thread.

  /// Fills all of `out`, or throws InputError.
  void read(Index offset, std::span<std::byte> out) const;

  /// Reads `count` bytes as a string, or fewer at the end of the file.
  [[nodiscard]] std::string text(Index offset, Index count) const;
};

/// Opens a file without decompressing it.
Bytes plain_bytes(const Path& file);

/// Opens a file, and decompresses it if it is in gzip's format.
Bytes open_bytes(const Path& file);

/// The greatest compression ratio that deflate can reach.
constexpr Index deflate_ratio = 1032;

/// Writes a file, with gzip compression if `packed` is set.
class FileWriter {
 public:
  explicit FileWriter(const Path& file, bool packed = false);

  void write(std::span<const std::byte> bytes, const Monitor& monitor = {});
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void close();

 private:
  std::unique_ptr<void, int (*)(void*)> stream_;
};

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
