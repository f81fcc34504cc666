#pragma once

#include <filesystem>

#include "core/array/array.hpp"
#include "core/base/monitor.hpp"

namespace lockstep {

/// Keeps arrays in memory up to a number of bytes, and further ones in unlinked files, whose pages
/// the kernel can evict when it needs the memory.
class ArrayStore {
 public:
  ArrayStore(Index room, std::filesystem::path folder) : room_(room), folder_(std::move(folder)) {}

  /// Returns an array with the same elements. Throws OutOfMemory if the folder cannot hold it
  /// either.
  Array keep(const Array& array, const Monitor& monitor);

 private:
  Index room_;
  std::filesystem::path folder_;
};

}  // namespace lockstep
