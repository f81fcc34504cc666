#include "core/backend/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/backend/driver/compatibility.hpp"

namespace lockstep {
namespace {

Unavailable built_without_cuda() {
  return Unavailable(
      "this Lockstep was built without CUDA; install the CUDA toolkit (12 or newer) and build it "
      "again, or use a release tarball");
}

}  // namespace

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

void* module_symbol(const std::string& module, const char* symbol,
                    const Installation& installation) {
  if (!doctor::own_code(false)) throw built_without_cuda();
  const auto path = installation.modules() / (module + ".so");
  if (!std::filesystem::exists(path))
    throw Unavailable(fmt::format(
        "{} is missing; copy all of Lockstep's folder, and not its programs alone", path.string()));
  // Never unloaded: the CUDA runtime has exit handlers in it.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, symbol) : nullptr;
  if (entry) return entry;
  const std::string error = dlerror();
  const std::size_t missing = error.find(": cannot open shared object file");
  throw Unavailable(
      missing == std::string::npos
          ? fmt::format("the CUDA module cannot be loaded ({}); install that library again", error)
          : doctor::remedy_for_library(error.substr(0, missing)));
}

std::unique_ptr<GuestBackend> load_cuda_backend(const Gpu& gpu, const Installation& installation) {
  const std::optional<doctor::GpuCode> code = doctor::own_code(gpu.jit);
  if (!code) throw built_without_cuda();

  const doctor::Driver driver = doctor::survey_driver();
  const doctor::Compatibility compatibility =
      doctor::check_compatibility(*code, driver, gpu.ordinal);
  if (compatibility.loading == doctor::Compatibility::Loading::none)
    throw Unavailable(compatibility.remedy);

  const doctor::GpuInfo& card = driver.cards.at(gpu.ordinal);
  Environment environment = host_environment();
  environment.insert(
      {{"device", card.name},
       {"uuid", card.uuid},
       {"architecture", fmt::format("sm_{}", card.architecture)},
       {"memory", fmt::format("{} MiB", card.memory >> 20U)},
       {"driver", describe_driver(driver)},
       {"runtime", "CUDA " + doctor::cuda_version(code->toolkit)},
       {"code", compatibility.loading == doctor::Compatibility::Loading::jit ? "JIT" : "native"}});
  std::unique_ptr<GuestBackend> backend;
  reinterpret_cast<decltype(&lockstep_open_backend)>(
      module_symbol(gpu.jit ? "cuda-jit" : "cuda", "lockstep_open_backend", installation))(
      gpu, environment, installation, backend);
  return backend;
}

}  // namespace lockstep
