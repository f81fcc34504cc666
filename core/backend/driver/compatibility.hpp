#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/backend/driver/driver.hpp"

// This file decides whether a program's GPU code can run, by NVIDIA's rules of compatibility.
namespace lockstep::doctor {

struct Target {
  int architecture = 0;
  std::string suffix;  ///< "a" restricts the code to that architecture, and "f" to its family.
  int needs = 0;       ///< For PTX, the oldest CUDA version whose driver can compile it.

  auto operator<=>(const Target&) const = default;
};

/// Parses a name such as "90a", "sm_90a" or "90-real".
std::optional<Target> parse_target(const std::string& text);

struct GpuCode {
  int toolkit = 0;  ///< The CUDA version, such as 12090 for 12.9; 0 if unknown.
  std::set<Target> machine_code;
  std::set<Target> ptx;
};

/// The GPU code in this build's native module, or with `jit` in its PTX-only module. Returns
/// nothing in a build without CUDA.
std::optional<GpuCode> own_code(bool jit);

/// Returns text such as "machine code for sm_80, sm_90 and PTX for compute_90".
std::string describe_code(const GpuCode& code);

struct Compatibility {
  enum class Loading { native, jit, none };
  Loading loading = Loading::none;
  std::string remedy;  ///< If the code cannot be loaded, this says why and what to do.
};

/// Checks the code against the GPU with that ordinal, heeding CUDA_FORCE_PTX_JIT and
/// CUDA_DISABLE_PTX_JIT.
Compatibility check_compatibility(const GpuCode& code, const Driver& driver, int ordinal);

/// Says what to install for a shared library that the loader does not find.
std::string remedy_for_library(const std::string& file);

}  // namespace lockstep::doctor
