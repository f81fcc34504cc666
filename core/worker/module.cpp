#include "core/worker/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace lockstep {

std::unique_ptr<Backend> load_cuda_backend(int ordinal) {
  const auto path = program_folder().parent_path() / "lib/lockstep/cuda.so";
  if (!std::filesystem::exists(path)) {
    throw Unavailable(
        "this Lockstep was built without CUDA; install the CUDA toolkit (12 or newer) and build it "
        "again, or use a release tarball");
  }
  // Never unloaded: the CUDA runtime has exit handlers in it.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module ? dlsym(module, "lockstep_open_backend") : nullptr;
  if (!entry) {
    throw Unavailable(fmt::format(
        "the CUDA module cannot be loaded ({}); install that CUDA library, or add its folder to "
        "LD_LIBRARY_PATH",
        dlerror()));
  }
  std::unique_ptr<Backend> backend;
  reinterpret_cast<decltype(&lockstep_open_backend)>(entry)(ordinal, backend);
  return backend;
}

}  // namespace lockstep
