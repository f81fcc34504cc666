#pragma once

#include "core/api/captures/listing.hpp"
#include "core/verify/capture/comparison.hpp"

namespace lockstep::api {

/// What the buffers of a listing are read from, for as long as any of them is held.
struct BufferSource {
  OpenCaptures captures;
  capture::BufferHints hints;
  std::optional<capture::Comparison> comparison;
  std::unique_ptr<capture::Flow> lone_flow;  ///< It is set if there is no comparison.

  [[nodiscard]] const capture::Flow& flow() const {
    return comparison ? comparison->bad_flow : *lone_flow;
  }
};

/// Gives a listed step its buffers. `judged` is null unless it was compared with a good step.
void list_buffers(const std::shared_ptr<const BufferSource>& source,
                  const capture::StepResult* judged, ListedStep& listed);

}  // namespace lockstep::api
