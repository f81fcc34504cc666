#pragma once

#include <string>

#include <cuda.h>

namespace lockstep::gpu {

/// The driver's function of that name. It is not linked, so that the module loads with no driver
/// and can say what to install. Throws Unavailable if the driver is too old to have it.
void* driver_symbol(const char* name);

/// Throws OutOfMemory or StageFailure, naming `what` was being done.
void check(CUresult status, const std::string& what);

}  // namespace lockstep::gpu

// The macro takes two steps, because cuda.h defines some names as macros for their current
// versions.
#define LOCKSTEP_DRIVER_SYMBOL(name) \
  reinterpret_cast<decltype(&(name))>(lockstep::gpu::driver_symbol(#name))
#define LOCKSTEP_DRIVER(name) LOCKSTEP_DRIVER_SYMBOL(name)
