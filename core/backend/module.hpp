#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/stage/guest.hpp"

namespace lockstep {

struct Gpu {
  int ordinal = 0;
  bool jit = false;  ///< The driver compiles the kernels from PTX.
  /// The stream of a program whose guest the backend is. Without one, every call waits for its
  /// work.
  std::optional<StreamId> stream;
};

/// Parses "cuda" or "cuda-jit", with an optional ":N". Returns nothing for any other backend.
std::optional<Gpu> gpu_named(const std::string& backend);
std::string name_of(const Gpu& gpu);

/// Loads one of the modules that need CUDA's libraries, and finds a symbol in it. The module is
/// never unloaded. Throws Unavailable with the reason and the remedy.
void* module_symbol(const std::string& module, const char* symbol,
                    const Installation& installation = Installation::of_this_program());

std::unique_ptr<GuestBackend> load_cuda_backend(
    const Gpu& gpu, const Installation& installation = Installation::of_this_program());

}  // namespace lockstep

/// The only symbol that the CUDA module exports. It can use C++ types because the module is always
/// built together with the worker.
extern "C" [[gnu::visibility("default")]] void lockstep_open_backend(
    const lockstep::Gpu& gpu, const lockstep::Environment& known,
    const lockstep::Installation& installation, std::unique_ptr<lockstep::GuestBackend>& backend);
