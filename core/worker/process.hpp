#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

#include "core/system.hpp"
#include "core/text.hpp"

namespace lockstep {

/// A child in a session of its own: Ctrl-C reaches only the parent, and ending the child ends all
/// that it started.
class Process {
 public:
  /// `stream` becomes the child's standard input and output. Throws Unavailable.
  Process(const Names& command, const Descriptor& stream);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(0); }

  struct Ending {
    std::string how;  ///< "was killed by signal 11 (Segmentation fault)"
    bool out_of_memory = false;
  };

  /// Waits that long for the child to exit by itself, then kills it.
  Ending end(double grace_seconds);

 private:
  pid_t pid_ = -1;
  std::optional<std::string> oom_kills_at_start_;
  Ending ending_;
};

}  // namespace lockstep
