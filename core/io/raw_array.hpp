#pragma once

#include "core/array/portions.hpp"
#include "core/io/format.hpp"

namespace lockstep::io {

/// An array stored contiguously in a file, of which several processes can write boxes at once.
struct RawArray {
  Path file;
  ArraySpec spec;
  Index offset = 0;

  /// Creates the file without its elements, in the format of `output` if that can be written in
  /// place. Returns the elements' offset.
  [[nodiscard]] Index create(const Path& output, const Extras& extras) const;

  /// Gets the pages for a box before its values are known. It is optional, and only saves time.
  void prepare(const Box& box) const;

  /// Writes a box, and returns once it is on the disk.
  void write(const Box& box, const Portions& values) const;
  [[nodiscard]] Source source() const;

  /// Maps the file into memory. Pages are read when touched, and dropped when memory is short. The
  /// offset must be 0.
  [[nodiscard]] Array mapped() const;
};

}  // namespace lockstep::io
