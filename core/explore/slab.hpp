#pragma once

#include <map>
#include <string>

#include "core/array/array.hpp"
#include "core/stage/call.hpp"

namespace lockstep::explore {

/// The least that a stage must read and make to give part of its first output.
struct Slab {
  std::map<std::string, Box> inputs;
  Box made;   ///< Of the output, overlap included.
  Box valid;  ///< Of that, what has the bits of a run on the whole.
};

/// Narrow along those axes of `wanted` that the stage declares splits for, and whole along the
/// rest.
Slab slab_for(const StageDeclaration& stage, const InputSpecs& wholes, const Parameters& parameters,
              const Box& wanted);

}  // namespace lockstep::explore
