#pragma once

#include <string>
#include <vector>

#include "core/user/program.hpp"

namespace lockstep::user {

/// A pipeline with a stage to fill in for each kernel, guessed from its parameters.
std::string starter_pipeline(const Code& code, const std::vector<Signature>& kernels);

}  // namespace lockstep::user
