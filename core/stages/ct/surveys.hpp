#pragma once

#include "core/stage/declaration.hpp"

// The numbers that alone couple the slices of osem and of ct_tv, where each row sees its own slice.
// They come from the solver's own start, on one slab after another.
namespace lockstep::ct {

/// Finds `level`.
Survey osem_survey(const InputSpecs& inputs, const Parameters& parameters, const Scratch& scratch);

/// Finds `step_size` and `data_scale`.
Survey tv_survey(const InputSpecs& inputs, const Parameters& parameters, const Scratch& scratch);

}  // namespace lockstep::ct
