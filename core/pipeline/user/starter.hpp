#pragma once

#include <string>
#include <vector>

#include "core/backend/worker/client.hpp"
#include "core/stage/program.hpp"

namespace lockstep::user {

/// Writes a pipeline with a stage to fill in for each kernel, guessed from the kernel's parameters.
std::string starter_pipeline(const Code& code, const std::vector<Signature>& kernels);

/// Writes such a pipeline for the kernels in a file. A worker lists those of a cubin or fatbin.
std::string starter_for(const std::filesystem::path& file, const WorkerOptions& options);

}  // namespace lockstep::user
