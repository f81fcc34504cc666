#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/stage/program.hpp"

namespace lockstep::user {

/// What the toolkit is to make of a program's source or PTX.
struct Compilation {
  Code code;
  Tuning tuning;
  Names entries;
  Names variables;
  int architecture = 0;  ///< The GPU's: 90 for sm_90.
  bool for_jit = false;  ///< Stop at PTX, for the oldest architecture that the source allows.

  bool operator==(const Compilation&) const = default;
};

struct Compiled {
  std::string image;                             ///< A cubin, or PTX.
  std::map<std::string, Signature> kernels;      ///< By entry.
  std::map<std::string, std::string> variables;  ///< The symbol of each.
  std::string compiler;
};

Compilation compilation_of(const Program& program, int architecture, bool for_jit);

/// Needs the toolkit's libraries, but no GPU. Throws CodeError or Unavailable.
Compiled compile(const Compilation& compilation);

/// The -I flags for the headers of the toolkit that a library belongs to; none if it has none.
Names toolkit_include_flags(const std::filesystem::path& library);

}  // namespace lockstep::user

/// The one symbol of the compiler module. It is apart from the CUDA module so that the built-in
/// stages run on a host that lacks NVRTC.
extern "C" [[gnu::visibility("default")]] void lockstep_compile(
    const lockstep::user::Compilation& compilation, lockstep::user::Compiled& compiled);
