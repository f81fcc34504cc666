#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/backend/driver/driver.hpp"

// Whether a program's GPU code can run, by NVIDIA's rules of compatibility.
namespace lockstep::doctor {

struct Target {
  int architecture = 0;
  std::string suffix;  ///< "a" for that architecture alone, "f" for its family.
  int needs = 0;       ///< For PTX, the CUDA version that a driver must serve to compile it.

  auto operator<=>(const Target&) const = default;
};

/// From "90a", "sm_90a" or "90-real".
std::optional<Target> parse_target(const std::string& text);

struct GpuCode {
  int toolkit = 0;  ///< As 12090; 0 if unknown.
  std::set<Target> machine_code;
  std::set<Target> ptx;
};

/// What this build's native or PTX-only module holds. Nothing if it was built without CUDA.
std::optional<GpuCode> own_code(bool jit);

/// "machine code for sm_80, sm_90 and PTX for compute_90"
std::string describe_code(const GpuCode& code);

struct Compatibility {
  enum class Loading { native, jit, none };
  Loading loading = Loading::none;
  std::string remedy;  ///< If there is no route: why, and what to do.
};

/// For the GPU of that number. It heeds CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT.
Compatibility check_compatibility(const GpuCode& code, const Driver& driver, int ordinal);

/// For a library that the loader does not find.
std::string remedy_for_library(const std::string& file);

}  // namespace lockstep::doctor
