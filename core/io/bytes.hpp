#pragma once

#include <span>

#include "core/io/file.hpp"

// Plain files and gzip streams, as bytes.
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

}  // namespace lockstep::io
