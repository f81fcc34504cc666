#pragma once

#include "core/pipeline/pipeline.hpp"

namespace lockstep {

/// The inputs that may be given although the pipeline does not list them.
Names further_inputs(const Pipeline& pipeline);

}  // namespace lockstep
