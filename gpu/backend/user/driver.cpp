#include "gpu/backend/user/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/base/error.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void* symbol = library ? dlsym(library, name) : nullptr;
  if (!symbol)
    throw Unavailable(
        fmt::format("the NVIDIA driver has no {}; install driver 550 or newer", name));
  return symbol;
}

void check(CUresult status, const std::string& what) {
  // The runtime's codes have the driver's numbers, and one wording keeps failures comparable.
  check(static_cast<cudaError_t>(status), what.c_str());
}

}  // namespace lockstep::gpu
