#pragma once

#include <filesystem>

#include "core/array/array.hpp"
#include "core/base/monitor.hpp"

namespace lockstep {

/// Keeps arrays in memory up to a number of bytes, and further ones in nameless files, whose pages
/// the system takes back when it needs them.
class ArrayStore {
 public:
  ArrayStore(Index room, std::filesystem::path folder) : room_(room), folder_(std::move(folder)) {}

  /// The same elements. Throws OutOfMemory if the folder cannot take them either.
  Array keep(const Array& array, const Monitor& monitor);

 private:
  Index room_;
  std::filesystem::path folder_;
};

}  // namespace lockstep
