#pragma once

#include "core/verify/capture/flow.hpp"
#include "core/verify/capture/values.hpp"

namespace lockstep::capture {

/// A captured launch as a kernel stage. Each allocation that it can reach is one buffer.
struct LaunchStage {
  Program program;
  Arrays inputs;                         ///< What its buffers held before it.
  std::map<Index, std::string> buffers;  ///< The name of each allocation's buffer.
};

/// Why a launch cannot run without its program, as `reason_words` takes it; empty if it can.
std::string obstacle_to_replay(const Step& step);

/// `written` has the allocations that are results even if this run left them alone.
LaunchStage stage_of(const Flow& flow, const Step& step, const BufferHints& hints,
                     const std::vector<Index>& written = {});

/// The name of the file that holds a stage's code.
std::string code_file(const Kernel& kernel);

/// A pipeline of that one stage. It reads each input from NAME.npy, and the reference for each of
/// `expected` from expected_NAME.npy.
std::string pipeline_text(const Step& step, const LaunchStage& stage, const Names& expected);

}  // namespace lockstep::capture
