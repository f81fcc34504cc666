#pragma once

#include <stop_token>

#include "core/verify/capture/capture.hpp"

namespace lockstep::capture {

struct WatchOptions {
  Installation installation;
  Names command;
  Settings settings;
  Path directory;  ///< Where the program starts, unless this is empty.
  Environment variables;
  bool quiet = false;  ///< The program's input and output are /dev/null.
  std::stop_token stop;
  std::function<bool()>
      by_ctrl_c;  ///< Whether the stop came from Ctrl-C, which the program gets too.
  /// Takes the last of what the program has printed since the call before, and its number of steps,
  /// ten times a second. With this the program has no input and a session of its own, all of which
  /// a request to stop ends.
  std::function<void(const std::string& printed, Index steps)> follow;
};

/// Runs a program with the watcher loaded into each of its processes, and opens what that wrote to
/// the folder, which must be new or empty. A request to stop is passed on to the program.
Capture watch(const Path& folder, const WatchOptions& options);

/// Parses text such as "137" or "130-140,152". Throws InputError, naming the option.
StepRanges parse_steps(const std::string& text, const std::string& option);

/// The command that captures the same program again, with the buffers of those steps. By default
/// the new folder is named after the old one.
std::string recapture_command(const Capture& capture, const StepRanges& keep, Path folder = {});

}  // namespace lockstep::capture
