#pragma once

#include "core/pipeline/plan.hpp"

namespace lockstep::io {

/// Reads the headers of a pipeline's inputs, and completes each scan with its flats, darks and
/// angles. Those given as inputs take priority over those in the scan's own file.
Sources open_inputs(const Pipeline& pipeline);

}  // namespace lockstep::io
