#pragma once

#include <filesystem>

#include "core/backend/driver/compatibility.hpp"
#include "core/base/monitor.hpp"
#include "core/base/text.hpp"

namespace lockstep::doctor {

struct Binary {
  GpuCode code;
  Names missing_libraries;  ///< The driver's own library is not listed.
};

/// Reads a program or a library with cuobjdump and ldd, and does not run it. Throws Unavailable
/// without cuobjdump, and InputError for a file with no GPU code.
Binary inspect_binary(const std::filesystem::path& file, const Monitor& monitor);

}  // namespace lockstep::doctor
