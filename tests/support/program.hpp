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
class Program {
 public:
  /// `shell_setup` runs first, in the same process: "export NAME=VALUE" or "ulimit ...".
  Program(const std::string& name, const Names& arguments, const std::string& shell_setup = ":");

  [[nodiscard]] pid_t pid() const { return pid_; }
  Outcome wait();

 private:
  Folder streams_;
  pid_t pid_ = -1;
};

Outcome cli(const Names& arguments, const std::string& shell_setup = ":");

/// The arguments, and then `flag` before each of the values.
Names with_option(Names arguments, const std::string& flag, const Names& values);

/// The processes whose command line contains the text.
std::vector<pid_t> processes_with(const std::string& text);

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace lockstep::test
