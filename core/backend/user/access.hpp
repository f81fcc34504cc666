#pragma once

#include "core/stage/program.hpp"

namespace lockstep::user {

/// Sets the `access` of each of a kernel's parameters, by following its value through the PTX to
/// the addresses of loads and stores. It stays as it is for one that goes to a function, or to
/// neither.
void find_accesses(const std::string& ptx, const std::string& symbol,
                   std::vector<KernelParameter>& parameters);

}  // namespace lockstep::user
