#pragma once

#include <functional>
#include <string>

#include <sys/types.h>

#include "tests/support/harness.hpp"

namespace lockstep::test {

struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 + the signal for a program that was killed.
  std::string out;
  std::string err;
};

/// One of the built programs, running.
class RunningProgram {
 public:
  /// `shell_setup` runs first, in the same process: "export NAME=VALUE" or "ulimit ...".
  RunningProgram(const std::string& name, const Names& arguments,
                 const std::string& shell_setup = ":");

  [[nodiscard]] pid_t pid() const { return pid_; }
  Outcome wait();

 private:
  Folder streams_;
  pid_t pid_ = -1;
};

Outcome cli(const Names& arguments, const std::string& shell_setup = ":");

/// As `cli`, and expects less resident memory than that at the peak.
Outcome cli_within(Index bytes, const Names& arguments);

/// Runs a script with /bin/sh in a folder, with the built programs on the PATH.
Outcome shell(const std::string& script, const std::string& folder);

/// Runs Debian's Python, which has NumPy and h5py. Returns what it printed.
std::string python(const std::string& program, const std::string& folder);

/// "ID VERDICT", and the side that is wrong, for each stage of a JSON report that does not agree.
Names disagreements(const std::string& report);

/// The arguments, and then `flag` before each of the values.
Names with_option(Names arguments, const std::string& flag, const Names& values);

/// The processes whose command line contains the text.
std::vector<pid_t> processes_with(const std::string& text);

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace lockstep::test
