#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/base/monitor.hpp"
#include "core/stage/program.hpp"

namespace lockstep::user {

/// A request to compile a program's CUDA source or PTX.
struct Compilation {
  Code code;
  Tuning tuning;
  Names entries;
  Names variables;
  int architecture = 0;  ///< The GPU's architecture, such as 90 for sm_90.
  /// Compiles only to PTX, for the oldest architecture that the source allows.
  bool for_jit = false;

  bool operator==(const Compilation&) const = default;
};

struct Compiled {
  std::string image;                             ///< The bytes of a cubin, or PTX.
  std::map<std::string, Signature> kernels;      ///< The keys are the requested entries.
  std::map<std::string, std::string> variables;  ///< The symbol of each variable, by name.
  std::string compiler;
};

Compilation compilation_of(const Program& program, int architecture, bool for_jit);

/// Compiles with the toolkit's libraries, and needs no GPU. Source that NVRTC refuses goes to nvcc,
/// if that is installed. Throws CodeError or Unavailable.
Compiled compile(const Compilation& compilation, const Monitor& monitor = {});

/// The -I flags for the headers of the toolkit that `library` belongs to; empty if none are found.
Names toolkit_include_flags(const std::filesystem::path& library);

}  // namespace lockstep::user

/// The only symbol that the compiler module exports. That module is separate from the CUDA module,
/// so that the built-in stages run on a host without NVRTC.
extern "C" [[gnu::visibility("default")]] void lockstep_compile(
    const lockstep::user::Compilation& compilation, lockstep::user::Compiled& compiled);
