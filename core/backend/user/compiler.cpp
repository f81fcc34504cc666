#include "core/backend/user/compiler.hpp"

#include <algorithm>

#include "core/backend/module.hpp"

namespace lockstep::user {

Compilation compilation_of(const Program& program, int architecture, bool for_jit) {
  Compilation compilation{program.code, program.tuning, {}, {}, architecture, for_jit};
  const auto add = [](Names& names, const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const KernelLaunch& launch : program.launches) {
    add(compilation.entries, launch.entry);
    for (const Constant& constant : launch.constants) add(compilation.variables, constant.name);
  }
  return compilation;
}

Compiled compile(const Compilation& compilation) {
  Compiled compiled;
  reinterpret_cast<decltype(&lockstep_compile)>(module_symbol("compiler", "lockstep_compile"))(
      compilation, compiled);
  return compiled;
}

Names toolkit_include_flags(const std::filesystem::path& library) {
  // NVIDIA and conda put the headers beside the library's folder, pip puts them in a sibling
  // package, and distributions put them in /usr/include, two levels above
  // /usr/lib/x86_64-linux-gnu.
  std::error_code absent;
  for (auto folder = std::filesystem::canonical(library, absent).parent_path();
       folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const char* below : {"include", "cuda_runtime/include", "include/cuda", "usr/include"}) {
      const std::filesystem::path include = folder / below;
      if (std::filesystem::exists(include / "cuda_fp16.h", absent))
        return {"-I" + include.string(), "-I" + (include / "cccl").string()};
    }
  }
  return {};
}

}  // namespace lockstep::user
