#pragma once

#include <string>
#include <vector>

#include "core/backend/worker/client.hpp"
#include "core/stage/program.hpp"

namespace lockstep::user {

/// A pipeline with a stage to fill in for each kernel, guessed from its parameters.
std::string starter_pipeline(const Code& code, const std::vector<Signature>& kernels);

/// For the kernels in a file. A cubin's are listed by a worker.
std::string starter_for(const std::filesystem::path& file, const WorkerOptions& options);

}  // namespace lockstep::user
