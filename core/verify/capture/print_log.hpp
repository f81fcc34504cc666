#pragma once

#include <string>

#include <sys/types.h>

#include "core/base/system.hpp"

namespace lockstep::capture {

/// Where a program prints. It is a file in memory, so that the program never waits for its reader.
class PrintLog {
 public:
  /// Throws Unavailable.
  PrintLog();

  [[nodiscard]] int descriptor() const { return file_.get(); }

  /// What was printed since the last call, or only the last 16 kB of that.
  std::string take();

 private:
  Descriptor file_;
  off_t taken_ = 0;
};

}  // namespace lockstep::capture
