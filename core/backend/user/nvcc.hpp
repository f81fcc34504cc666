#pragma once

#include <filesystem>

#include "core/backend/user/compiler.hpp"

namespace lockstep::user {

/// Compiles the device code of a source that may have host code too. Throws CodeError.
Compiled compile_with_nvcc(const std::filesystem::path& nvcc, const Compilation& job,
                           const Monitor& monitor);

/// NVRTC's flags without those that nvcc lacks, and with no architecture unless `keep_target`.
Names flags_for_nvcc(Names flags, bool keep_target);

}  // namespace lockstep::user
