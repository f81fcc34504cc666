#pragma once

#include <mutex>

#include "core/api/tap_folder.hpp"

namespace lockstep::api {

/// Saves a program's arrays as taps, as lockstep/tap.h does (docs/taps.md). Any thread may use it.
class TapWriter {
 public:
  /// Throws InputError if the folder already holds taps, or if there is a `replay` that holds none.
  TapWriter(const Path& folder, const Path& replay, Environment environment);

  /// Saves the array. In a replay, it returns the good run's of the same name and occurrence, or
  /// warns that there is none of its type and shape.
  std::optional<Array> tap(const Context& context, std::string name, const Array& array);

 private:
  Path folder_;
  std::optional<lockstep::diff::TapSeries> good_;
  std::mutex mutex_;
  Index count_ = 0;
  std::map<std::string, Index> occurrences_;
};

}  // namespace lockstep::api
