#include "gpu/backend/user/library.hpp"

#include <array>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

Library::Library(const user::Compilation& compilation, const CompileTarget& target,
                 const Monitor& monitor)
    : compilation_(compilation) {
  const Code& code = compilation.code;
  make_image(target, monitor);
  load(target.jit && code.form != Code::Form::cubin);
  if (code.form == Code::Form::source) return;
  const auto kernels =
      code.form == Code::Form::ptx ? user::ptx_signatures(code.content) : all_kernels();
  for (const std::string& entry : compilation.entries)
    compiled_.kernels[entry] = user::pick_kernel(kernels, entry, code.file);
  for (const std::string& name : compilation.variables)
    compiled_.variables[name] = user::variable_symbol(code.content, name);
}

void Library::make_image(const CompileTarget& target, const Monitor& monitor) {
  const Code& code = compilation_.code;
  const auto& level = compilation_.tuning.optimisation;
  const std::string driver = fmt::format("the driver's JIT ({}{})", target.driver,
                                         level ? fmt::format(", level {}", *level) : "");
  if (code.form == Code::Form::cubin) {
    compiled_ = {.image = code.content, .compiler = "whatever made the cubin"};
  } else if (code.form == Code::Form::fatbin) {
    compiled_ = {.image = user::fatbin_part(code.content, target.jit),
                 .compiler = target.jit ? driver + " from the fatbin's PTX"
                                        : "whatever made the fatbin's machine code"};
    if (compiled_.image.empty()) {
      throw Unavailable(code.file + (target.jit ? " holds no PTX; use the backend cuda"
                                                : " holds only PTX; use the backend cuda-jit"));
    }
  } else if (code.form == Code::Form::ptx && target.jit) {
    compiled_ = {.image = code.content, .compiler = driver};
  } else {
    compiled_ = user::compile(compilation_, monitor);
    if (target.jit) compiled_.compiler = driver + " from the PTX of " + compiled_.compiler;
  }
}

void Library::load(bool by_driver) {
  std::array<char, 8192> log{};
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver takes each option's number as a pointer.
  std::vector options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::vector<void*> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  if (const auto& level = compilation_.tuning.optimisation; level && by_driver) {
    options.push_back(CU_JIT_OPTIMIZATION_LEVEL);
    values.push_back(reinterpret_cast<void*>(static_cast<std::uintptr_t>(*level)));
  }
  // NOLINTEND(performance-no-int-to-ptr)
  CUmodule module = nullptr;
  const CUresult status = LOCKSTEP_DRIVER(cuModuleLoadDataEx)(
      &module, compiled_.image.c_str(), options.size(), options.data(), values.data());
  const std::string& file = compilation_.code.file;
  if (status == CUDA_ERROR_NO_BINARY_FOR_GPU) {
    throw Unavailable(fmt::format("{} has no {} for this GPU, which is sm_{}", file,
                                  by_driver ? "PTX" : "machine code", compilation_.architecture));
  }
  if (status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw Unavailable(fmt::format(
        "the PTX of {} is newer than this driver can compile; update the driver", file));
  }
  if (status == CUDA_ERROR_INVALID_PTX || status == CUDA_ERROR_INVALID_IMAGE ||
      status == CUDA_ERROR_INVALID_SOURCE) {
    throw CodeError(fmt::format("the driver refuses {}: {}\n{}", file,
                                cudaGetErrorString(static_cast<cudaError_t>(status)), log.data()));
  }
  check(status, "loading " + file);
  module_ = {module, LOCKSTEP_DRIVER(cuModuleUnload)};
}

CUfunction Library::function(const std::string& entry) const {
  CUfunction function = nullptr;
  check(LOCKSTEP_DRIVER(cuModuleGetFunction)(&function, module_.get(),
                                             signature(entry).symbol.c_str()),
        "finding " + entry);
  return function;
}

std::pair<void*, Index> Library::variable(const std::string& name) const {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  const CUresult status = LOCKSTEP_DRIVER(cuModuleGetGlobal)(&address, &bytes, module_.get(),
                                                             compiled_.variables.at(name).c_str());
  if (status == CUDA_ERROR_NOT_FOUND)
    throw CodeError(fmt::format("{} has no variable '{}'", compilation_.code.file, name));
  check(status, "finding " + name);
  return {reinterpret_cast<void*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

std::vector<Signature> Library::all_kernels() const {
  const std::string doing = "listing the kernels of " + compilation_.code.file;
#if CUDA_VERSION < 12040
  throw Unavailable(doing + " needs a build with CUDA 12.4 or newer");
#else
  unsigned count = 0;
  check(LOCKSTEP_DRIVER(cuModuleGetFunctionCount)(&count, module_.get()), doing);
  std::vector<CUfunction> functions(count);
  if (count > 0)
    check(LOCKSTEP_DRIVER(cuModuleEnumerateFunctions)(functions.data(), count, module_.get()),
          doing);
  std::vector<Signature> kernels;
  for (CUfunction function : functions) {
    const char* symbol = nullptr;
    check(LOCKSTEP_DRIVER(cuFuncLoad)(function), doing);
    check(LOCKSTEP_DRIVER(cuFuncGetName)(&symbol, function), doing);
    Signature kernel{.symbol = symbol};
    // The driver has no call for their number: the list ends at the first index that it refuses.
    std::size_t offset = 0;
    std::size_t size = 0;
    while (LOCKSTEP_DRIVER(cuFuncGetParamInfo)(function, kernel.parameters.size(), &offset,
                                               &size) == CUDA_SUCCESS) {
      kernel.parameters.push_back({.size = static_cast<Index>(size)});
    }
    kernels.push_back(user::demangled(kernel));
  }
  return kernels;
#endif
}

const Library& Libraries::load(const Program& program, const Monitor& monitor) {
  const user::Compilation wanted = user::compilation_of(program, target_.architecture, target_.jit);
  for (const Library& library : loaded_) {
    if (library.compilation() == wanted) return library;
  }
  return loaded_.emplace_back(wanted, target_, monitor);
}

}  // namespace lockstep::gpu
