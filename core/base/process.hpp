#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

#include "core/base/monitor.hpp"
#include "core/base/system.hpp"
#include "core/base/text.hpp"

namespace lockstep {

/// The command that starts another in a folder, unless that is empty. posix_spawn can do so itself
/// only from glibc 2.29 on.
Names in_folder(const std::filesystem::path& folder, Names command);

/// A child in a session of its own: Ctrl-C reaches only the parent, and ending the child ends all
/// that it started.
class Process {
 public:
  /// `stream` becomes the child's standard input and output; with none, its output is kept with its
  /// standard error. It starts in `folder`, if one is given. Throws Unavailable.
  Process(const Names& command, const Descriptor& stream, const std::filesystem::path& folder = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(0); }

  struct Ending {
    std::string
        how;  ///< The cause in words, such as "was killed by signal 11 (Segmentation fault)".
    bool out_of_memory = false;
    std::optional<int> status;  ///< The exit status, unless a signal ended it.
  };

  /// Waits that long for the child to exit by itself, then kills it.
  Ending end(double grace_seconds);

  [[nodiscard]] bool has_exited() const;

  /// What the child has written to its standard error since the last call.
  std::string take_printed();

 private:
  pid_t pid_ = -1;
  Descriptor printed_;
  off_t taken_ = 0;
  std::optional<std::string> oom_kills_at_start_;
  Ending ending_;
};

struct Finished {
  int status;  ///< -1 if it was killed.
  std::string printed;
};

Finished run_to_end(const Names& command, const std::filesystem::path& folder,
                    const Monitor& monitor);

}  // namespace lockstep
