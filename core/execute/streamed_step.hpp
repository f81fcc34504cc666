#pragma once

#include <filesystem>
#include <functional>

#include "core/execute/pass.hpp"

// Runs the methods by which a stage does without all of its input on a backend (docs/scale.md).
namespace lockstep::execute {

/// What a surveyed or a streamed step works with.
struct StreamSetting {
  const Job& job;
  const Step& step;
  const Budget& budget;
  const std::vector<WorkerSlot>& slots;
  const Sources& sources;
  std::filesystem::path scratch;  ///< The folder for arrays that exceed the host's memory.
  Monitor monitor;
};

/// The bytes that a method's `least_room` comes to in the step's precision.
Index least_bytes(const Job& job, const Step& step, Index least_room);

/// The parameters that the step's Survey finds; none if the step has turned out not to need one.
ParameterValues survey_step(const StreamSetting& setting);

/// Runs the step's Streaming method. Like a survey, it starts again with smaller parts if a GPU
/// runs out of memory.
StageTotals stream_step(const StreamSetting& setting,
                        const std::function<void(std::size_t, const Box&, const Array&)>& write);

}  // namespace lockstep::execute
