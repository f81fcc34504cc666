#include "core/user/compiler.hpp"

#include <algorithm>

#include "core/worker/module.hpp"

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

}  // namespace lockstep::user
