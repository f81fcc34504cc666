// Support for stages that treat each frame separately. A frame is one index of the leading axes t,
// frame and c: one time point of one channel.

#pragma once

#include "core/stage/call.hpp"

namespace lockstep::images {

/// The parameter `scope`, and the input NAME_by_frame.
ParameterDeclaration scope();
Port by_frame(const std::string& parameter);

/// The shape rule of a stage with a `scope`, which gives one number, or one for each frame.
Derivation derive_measure(const ArraySpec& spec, const Parameters& parameters, DType type);

/// Throws InputError if the input NAME_by_frame is given and is not a number for each frame.
void require_frames_fit(const InputSpecs& inputs, const std::string& parameter);

/// How a backend cuts a call into one for each frame.
struct FrameCalls {
  Index count = 0;        ///< The number of frames, or 0 if the call is not to be cut.
  ArraySpec input;        ///< The spec of one frame.
  std::string parameter;  ///< The parameter that an input gives for each frame, if any.
  Call call;

  FrameCalls(const Call& whole, const InputSpecs& inputs);
};

}  // namespace lockstep::images
