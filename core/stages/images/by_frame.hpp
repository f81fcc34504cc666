// Stages that go by each time point and channel: the leading axes t, frame and c.

#pragma once

#include "core/stage/call.hpp"

namespace lockstep::images {

/// The parameter `scope`, and the input NAME_by_frame.
ParameterDeclaration scope();
Port by_frame(const std::string& parameter);

/// What a stage with a `scope` measures: a number, or one for each frame.
Derivation derive_measure(const ArraySpec& spec, const Parameters& parameters, DType type);

/// Throws InputError unless that input, if it is there, has a number for each frame.
void require_frames_fit(const InputSpecs& inputs, const std::string& parameter);

/// How a backend cuts a call into one for each frame.
struct FrameCalls {
  Index count = 0;        ///< 0 if it is not to be cut.
  ArraySpec input;        ///< Of one frame.
  std::string parameter;  ///< The one that an input gives for each frame, if any.
  Call call;

  FrameCalls(const Call& whole, const InputSpecs& inputs);
};

}  // namespace lockstep::images
