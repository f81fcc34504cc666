#include "core/backend/user/compiler.hpp"

#include <algorithm>

#include "core/backend/module.hpp"
#include "core/backend/user/nvcc.hpp"
#include "core/backend/user/signature.hpp"
#include "core/base/system.hpp"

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

Compiled compile(const Compilation& compilation, const Monitor& monitor) {
  const Code& code = compilation.code;
  const bool source = code.form == Code::Form::source;
  // A compiler's own message for a misspelt entry is about a line that the user never wrote.
  for (const std::string& entry : compilation.entries) {
    const std::string name = split(entry.substr(0, entry.find('<')), ':').back();
    if (source && code.content.find("##") == std::string::npos &&
        !contains_word(code.content, name))
      pick_kernel(source_signatures(code.content), name, code.file);
  }
  try {
    Compiled compiled;
    reinterpret_cast<decltype(&lockstep_compile)>(module_symbol("compiler", "lockstep_compile"))(
        compilation, compiled);
    return compiled;
  } catch (const CodeError&) {
    const auto nvcc = find_cuda_program("nvcc");
    if (!source || !nvcc) throw;
    return compile_with_nvcc(*nvcc, compilation, monitor);
  }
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
