#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <cuda.h>

// The watcher is loaded into other people's programs (docs/programs.md). It links nothing of core,
// and takes the driver's functions from the library that the program has already loaded.
namespace lockstep::watch {

using Address = std::uint64_t;
using Bytes = std::uint64_t;

/// One of the watcher's own calls to the driver failed.
struct DriverError : std::runtime_error {
  DriverError(CUresult result, const std::string& call);
  CUresult status;
};

/// A launch cannot be judged. The message is one of the reasons in docs/programs.md.
struct Obstacle : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Throws if the driver is too old to have the function.
void* driver_symbol(const char* name);

/// Returns text such as "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
std::string describe(CUresult status);

/// The release in the library's name, such as "580.65.06"; empty if that has none.
std::string driver_release();

CUcontext current_context();

inline void require(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS) throw DriverError(status, call);
}

}  // namespace lockstep::watch

// The macros take two steps, because cuda.h defines some names as macros for their current
// versions.
#define WATCH_SYMBOL(name)                                                          \
  [] {                                                                              \
    static const auto found_symbol =                                                \
        reinterpret_cast<decltype(&(name))>(lockstep::watch::driver_symbol(#name)); \
    return found_symbol;                                                            \
  }()
/// Calls the driver, and gives its status.
#define CU_TRY(name, ...) WATCH_SYMBOL(name)(__VA_ARGS__)
/// Calls the driver, and throws DriverError if that fails.
#define CU(name, ...) lockstep::watch::require(WATCH_SYMBOL(name)(__VA_ARGS__), #name)
