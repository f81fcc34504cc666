#pragma once

#include "core/array/portions.hpp"
#include "core/io/format.hpp"

namespace lockstep::io {

/// An array's elements, in one run in a file, which processes write boxes of side by side.
struct RawArray {
  Path file;
  ArraySpec spec;
  Index offset = 0;

  /// Makes the file, with no elements yet, as that output if it grows in place. Returns the offset.
  [[nodiscard]] Index create(const Path& output, const Extras& extras) const;

  /// Does the part of writing a box that needs no values. It may be left out.
  void prepare(const Box& box) const;

  /// Returns once they are on the disk.
  void write(const Box& box, const Portions& values) const;
  [[nodiscard]] Source source() const;

  /// Its pages are read as they are touched, and dropped when memory is short. The offset must be
  /// 0.
  [[nodiscard]] Array mapped() const;
};

}  // namespace lockstep::io
