#pragma once

#include "core/api/diff.hpp"
#include "core/verify/capture/values.hpp"

// The commands that watch a program, or read what was captured of one.
namespace lockstep::api {

struct WatchRequest {
  Names command;
  capture::Settings settings;
  Path output;  ///< The capture's folder. `check` has none.
  ReportFiles report;
};

/// Runs `check` or `capture`. The status is the program's own, unless `check` found a defect, or
/// the program ended well and nothing was judged.
Result watch(const Context& context, const WatchRequest& request);

DiffResult diff_captures(const Context& context, const DiffRequest& request);

struct ReplayRequest {
  Path capture;
  CheckSettings check;
  bool trust = false;
  std::optional<Index> launch;
  capture::BufferHints hints;
  ReportFiles report;
};

CheckResult verify_capture(const Context& context, const ReplayRequest& request);

/// The steps of a capture, as a table, or else one launch in full.
Result describe_capture(const Path& folder, std::optional<Index> launch);

}  // namespace lockstep::api
