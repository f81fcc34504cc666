// The compiler module: NVRTC for source, and nvJitLink's assembler for PTX.

#include <algorithm>
#include <filesystem>
#include <memory>

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include "core/backend/user/code.hpp"
#include "core/backend/user/compiler.hpp"
#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"
#include "gpu/backend/compiler/standard_headers.hpp"

namespace lockstep::gpu {
namespace {

using user::Compilation;
using user::Compiled;

std::vector<const char*> pointers_to(const Names& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

/// Reads bytes through one of the libraries' pairs of functions, which give a size and then the
/// bytes.
template <class Handle, class Size, class Get>
std::string fetch(Handle handle, Size size_of, Get get) {
  std::size_t size = 0;
  size_of(handle, &size);
  std::string bytes(size, '\0');
  if (size > 0) get(handle, bytes.data());
  return bytes;
}

std::string trimmed(std::string log) {
  return log.erase(log.find_last_not_of(std::string("\n \0", 3)) + 1);
}

/// The headers of the toolkit that this NVRTC belongs to: cuComplex.h, cooperative groups, CUB.
Names toolkit_includes() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&nvrtcVersion), &library) == 0) return {};
  return user::toolkit_include_flags(library.dli_fname);
}

std::vector<int> supported_architectures() {
  int count = 0;
  nvrtcGetNumSupportedArchs(&count);
  std::vector<int> all(count);
  nvrtcGetSupportedArchs(all.data());
  return all;
}

std::string advice_on(const std::string& log) {
  if (log.find("host function") != std::string::npos ||
      log.find("could not open source file") != std::string::npos ||
      log.find("cannot open source file") != std::string::npos) {
    return "\nNVRTC compiles device code alone. Install nvcc, which is then used for such a file, "
           "or put host code and its headers inside #ifndef __CUDACC_RTC__.";
  }
  return "";
}

Compiled compile_source(const Compilation& job, const std::string& target) {
  const Code& code = job.code;
  const auto in_full = [&](const std::string& plain) {
    return user::qualified_name(code.content, plain);
  };
  const std::vector<const char*> headers(standard_header_names.size(), standard_header);
  nvrtcProgram program = nullptr;
  const std::string name = std::filesystem::path(code.file).filename();
  if (nvrtcCreateProgram(&program, code.content.c_str(), name.c_str(),
                         static_cast<int>(headers.size()), headers.data(),
                         standard_header_names.data()) != NVRTC_SUCCESS) {
    throw OutOfMemory("NVRTC could not start on " + code.file);
  }
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  for (const std::string& entry : job.entries)
    nvrtcAddNameExpression(program, in_full(entry).c_str());
  for (const std::string& variable : job.variables)
    nvrtcAddNameExpression(program, ("&" + in_full(variable)).c_str());

  Names flags = user::tuned_flags(code, job.tuning);
  if (job.tuning.optimisation && !job.for_jit)
    flags.push_back(fmt::format("--ptxas-options=-O{}", *job.tuning.optimisation));
  // The code's own architecture, such as sm_90a, holds unless the driver is to compile it.
  const auto names_target = [](const std::string& flag) {
    return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
  };
  if (job.for_jit) std::erase_if(flags, names_target);
  if (std::ranges::none_of(flags, names_target)) flags.insert(flags.begin(), "-arch=" + target);
  Names options = toolkit_includes();
  options.insert(options.begin(), flags.begin(), flags.end());
  options.emplace_back("--pre-include=math.h");
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  // From 12.9 on NVRTC has a cache, through which examples/fast_math.cu gave the same results with
  // --use_fast_math as without.
  if (std::pair(major, minor) >= std::pair(12, 9)) options.emplace_back("--no-cache");
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), pointers_to(options).data()) !=
      NVRTC_SUCCESS) {
    const std::string log = trimmed(fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    throw CodeError(fmt::format("{} does not compile:\n{}{}", code.file, log, advice_on(log)));
  }

  const std::string ptx = fetch(program, nvrtcGetPTXSize, nvrtcGetPTX);
  Compiled compiled{.image = job.for_jit ? ptx : fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN),
                    .compiler = fmt::format("NVRTC {}.{} {}", major, minor, join(flags, " "))};
  if (compiled.image.empty())
    throw CodeError("these flags make no machine code; for PTX, use the backend cuda-jit");
  const auto symbol_of = [&](const std::string& expression) -> std::string {
    const char* symbol = "";
    nvrtcGetLoweredName(program, expression.c_str(), &symbol);
    return symbol;
  };
  for (const std::string& entry : job.entries) {
    compiled.kernels[entry] = user::with_source(
        user::pick_kernel(user::ptx_signatures(ptx), symbol_of(in_full(entry)), code.file),
        code.content);
  }
  for (const std::string& variable : job.variables)
    compiled.variables[variable] = symbol_of("&" + in_full(variable));
  return compiled;
}

Compiled compile_source(const Compilation& job) {
  std::vector<int> targets = supported_architectures();
  if (!job.for_jit) {
    if (std::ranges::count(targets, job.architecture) == 0) {
      throw Unavailable(
          fmt::format("this NVRTC makes no code for sm_{}; use a newer toolkit, or cuda-jit",
                      job.architecture));
    }
    return compile_source(job, fmt::format("sm_{}", job.architecture));
  }
  std::erase_if(targets, [&](int target) { return target > job.architecture; });
  if (targets.empty())
    throw Unavailable(fmt::format("this NVRTC makes no code for sm_{}", job.architecture));
  try {
    return compile_source(job, fmt::format("compute_{}", std::ranges::min(targets)));
  } catch (const CodeError&) {  // It may use what only newer GPUs have.
    return compile_source(job, fmt::format("compute_{}", std::ranges::max(targets)));
  }
}

Compiled assemble(const Compilation& job) {
  const std::string& ptx = job.code.content;
  // Code for sm_90a assembles for that target alone.
  const bool specific = contains_word(ptx, fmt::format("sm_{}a", job.architecture));
  Names flags{fmt::format("-arch=sm_{}{}", job.architecture, specific ? "a" : "")};
  if (job.tuning.optimisation)
    flags.push_back(fmt::format("-Xptxas=-O{}", *job.tuning.optimisation));
  Names options = flags;
  unsigned major = CUDA_VERSION / 1000;
  unsigned minor = CUDA_VERSION % 1000 / 10;
#if CUDA_VERSION >= 12030
  nvJitLinkVersion(&major, &minor);
  options.emplace_back("-no-cache");
#endif
  nvJitLinkHandle linker = nullptr;
  const nvJitLinkResult created =
      nvJitLinkCreate(&linker, options.size(), pointers_to(options).data());
  const std::unique_ptr<nvJitLinkHandle, decltype(&nvJitLinkDestroy)> owner(
      linker ? &linker : nullptr, nvJitLinkDestroy);
  if (created != NVJITLINK_SUCCESS)
    throw Unavailable("this toolkit's nvJitLink does not take " + join(options, " "));
  if (nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, ptx.c_str(), ptx.size() + 1,
                       job.code.file.c_str()) != NVJITLINK_SUCCESS ||
      nvJitLinkComplete(linker) != NVJITLINK_SUCCESS) {
    throw CodeError(
        fmt::format("{} does not assemble:\n{}", job.code.file,
                    trimmed(fetch(linker, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog))));
  }
  return {.image = fetch(linker, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin),
          .compiler = fmt::format("the toolkit's assembler (nvJitLink {}.{} {})", major, minor,
                                  join(flags, " "))};
}

}  // namespace
}  // namespace lockstep::gpu

void lockstep_compile(const lockstep::user::Compilation& compilation,
                      lockstep::user::Compiled& compiled) {
  using namespace lockstep;
  compiled = compilation.code.form == Code::Form::source ? gpu::compile_source(compilation)
                                                         : gpu::assemble(compilation);
}
