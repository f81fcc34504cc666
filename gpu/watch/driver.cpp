#include "gpu/watch/driver.hpp"

#include <array>
#include <climits>
#include <cstdlib>

#include <dlfcn.h>

namespace lockstep::watch {

DriverError::DriverError(CUresult result, const std::string& call)
    : runtime_error(call + ": " + describe(result)), status(result) {}

void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library ? dlsym(library, name) : nullptr;
  if (!function)
    throw std::runtime_error(std::string("the driver has no ") + name +
                             "; it must be 550 or newer");
  return function;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  CU_TRY(cuCtxGetCurrent, &context);
  return context;
}

std::string driver_release() {
  Dl_info info{};
  std::array<char, PATH_MAX> path{};
  if (dladdr(driver_symbol("cuInit"), &info) == 0 || !realpath(info.dli_fname, path.data()))
    return "";
  const std::string_view file = path.data();
  const std::string_view release = file.substr(std::min(file.size(), file.rfind(".so.") + 4));
  return release.find('.') == std::string_view::npos ? "" : std::string(release);
}

std::string describe(CUresult status) {
  const char* name = nullptr;
  const char* words = nullptr;
  if (CU_TRY(cuGetErrorName, status, &name) != CUDA_SUCCESS ||
      CU_TRY(cuGetErrorString, status, &words) != CUDA_SUCCESS)
    return "error " + std::to_string(status);
  return std::string(words) + " (" + name + ")";
}

}  // namespace lockstep::watch
