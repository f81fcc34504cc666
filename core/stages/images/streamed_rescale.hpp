#pragma once

#include "core/stage/declaration.hpp"

namespace lockstep::images {

/// Finds the `low` and `high` of an array that is one frame.
Survey rescale_survey();

/// Goes twice through each frame: to find its range, and to map it.
Streaming streamed_rescale();

}  // namespace lockstep::images
