#include "core/worker/module.hpp"

#include <cstdlib>

#include <dlfcn.h>
#include <fmt/format.h>

namespace lockstep {

std::optional<Gpu> gpu_named(const std::string& backend) {
  const std::size_t colon = backend.find(':');
  const std::string kind = backend.substr(0, colon);
  const auto ordinal = colon == std::string::npos ? 0 : parse_integer(backend.substr(colon + 1));
  if ((kind != "cuda" && kind != "cuda-jit") || !ordinal || *ordinal < 0 || *ordinal > 9999)
    return std::nullopt;
  return Gpu{static_cast<int>(*ordinal), kind == "cuda-jit"};
}

std::string name_of(const Gpu& gpu) {
  return (gpu.jit ? "cuda-jit" : "cuda") +
         (gpu.ordinal == 0 ? "" : fmt::format(":{}", gpu.ordinal));
}

void* module_symbol(const std::string& module, const char* symbol) {
  const auto path = module_folder() / (module + ".so");
  if (!std::filesystem::exists(path)) {
    throw Unavailable(
        "this Lockstep was built without CUDA; install the CUDA toolkit (12 or newer) and build it "
        "again, or use a release tarball");
  }
  // Never unloaded: the CUDA runtime has exit handlers in it.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, symbol) : nullptr;
  if (!entry) {
    throw Unavailable(fmt::format(
        "the CUDA module cannot be loaded ({}); install that CUDA library, or add its folder to "
        "LD_LIBRARY_PATH",
        dlerror()));
  }
  return entry;
}

std::unique_ptr<Backend> load_cuda_backend(const Gpu& gpu) {
  // What is under test is this driver's compiler, not what some earlier run left in its cache.
  if (gpu.jit) setenv("CUDA_CACHE_DISABLE", "1", 1);
  std::unique_ptr<Backend> backend;
  reinterpret_cast<decltype(&lockstep_open_backend)>(
      module_symbol(gpu.jit ? "cuda-jit" : "cuda", "lockstep_open_backend"))(gpu, backend);
  return backend;
}

}  // namespace lockstep
