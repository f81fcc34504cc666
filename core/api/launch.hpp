#pragma once

#include "core/api/check.hpp"
#include "core/verify/capture/values.hpp"

// The commands that take one launch of a capture as a stage.
namespace lockstep::api {

struct CapturedLaunch {
  Path capture;
  std::optional<Index> number;
  Path good;  ///< The capture whose results are the reference, if there is one.
  capture::BufferHints hints;
};

/// Writes a pipeline of that one stage, with its code and inputs, to a new or empty folder.
Result extract(const Context& context, const CapturedLaunch& launch, const Path& folder);

/// With no `good` capture, this takes the one that `diff` last compared the capture with. The
/// request's subject is ignored.
DiagnoseResult diagnose_launch(const Context& context, CapturedLaunch launch,
                               DiagnoseRequest request);

}  // namespace lockstep::api
