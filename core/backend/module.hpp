#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/stage/backend.hpp"

namespace lockstep {

struct Gpu {
  int ordinal = 0;
  bool jit = false;  ///< The driver compiles the kernels from PTX.
};

/// Parses "cuda" or "cuda-jit", with an optional ":N". Returns nothing for any other backend.
std::optional<Gpu> gpu_named(const std::string& backend);
std::string name_of(const Gpu& gpu);

/// Loads one of the modules that need CUDA's libraries, and finds a symbol in it. The module is
/// never unloaded. Throws Unavailable with the reason and the remedy.
void* module_symbol(const std::string& module, const char* symbol,
                    const Installation& installation = Installation::of_this_program());

std::unique_ptr<Backend> load_cuda_backend(const Gpu& gpu);

}  // namespace lockstep

/// The only symbol that the CUDA module exports. It can use C++ types because the module is always
/// built together with the worker.
extern "C" [[gnu::visibility("default")]] void lockstep_open_backend(
    const lockstep::Gpu& gpu, const lockstep::Environment& known,
    std::unique_ptr<lockstep::Backend>& backend);
