#pragma once

#include <memory>

#include "core/stage/backend.hpp"

/// The one symbol of the CUDA module, which is always built together with the worker.
extern "C" [[gnu::visibility("default")]] void lockstep_open_backend(
    int ordinal, std::unique_ptr<lockstep::Backend>& backend);

namespace lockstep {

/// Loads the CUDA module into this process. Throws Unavailable with the reason and the remedy.
std::unique_ptr<Backend> load_cuda_backend(int ordinal);

}  // namespace lockstep
