#include "core/backend/user/nvcc.hpp"

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"
#include "core/base/process.hpp"

namespace lockstep::user {
namespace {

constexpr int oldest_architecture = 75;  // CUDA 12 and 13 both know it.

bool is_target_flag(const std::string& flag) {
  return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
}

std::string marker_of(std::size_t entry) { return fmt::format("lockstep_entry_{}", entry); }

/// The source with a variable that points to each entry. That instantiates a template, and the PTX
/// then gives the entry's symbol as the variable's value.
std::string with_markers(const Compilation& job) {
  std::string text = job.code.content + "\n#line 1 \"entry\"\n";
  for (std::size_t i = 0; i < job.entries.size(); ++i) {
    text += fmt::format("extern \"C\" {{ __device__ const void* {} = (const void*)&{}; }}\n",
                        marker_of(i), qualified_name(job.code.content, job.entries[i]));
  }
  return text;
}

std::string marked_symbol(const std::string& ptx, std::size_t entry) {
  const std::size_t start = ptx.find('=', ptx.find(marker_of(entry) + " =")) + 2;
  return ptx.substr(start, ptx.find(';', start) - start);
}

/// The toolkit's version, such as "13.0", from the comment that heads a PTX file.
std::string release_in(const std::string& ptx) {
  const std::size_t start = ptx.find("release ") + 8;
  return ptx.substr(start, ptx.find(',', start) - start);
}

Compiled run_nvcc(const std::filesystem::path& nvcc, const Compilation& job,
                  const std::string& target, const Monitor& monitor) {
  const Code& code = job.code;
  Names flags = flags_for_nvcc(tuned_flags(code, job.tuning), !job.for_jit);
  if (std::ranges::none_of(flags, is_target_flag)) flags.insert(flags.begin(), "-arch=" + target);
  if (job.tuning.optimisation && !job.for_jit)
    flags.push_back(fmt::format("--ptxas-options=-O{}", *job.tuning.optimisation));

  const TemporaryFolder folder;
  write_file(folder.path() / "code.cu", with_markers(job));
  Names command{nvcc, job.for_jit ? "-ptx" : "-cubin", "code.cu", "--keep", "-w"};
  command.insert(command.end(), flags.begin(), flags.end());
  if (const Finished run = run_to_end(command, folder.path(), monitor); run.status != 0)
    throw CodeError(fmt::format("{} does not compile:\n{}", code.file,
                                run.printed.substr(0, run.printed.find_last_not_of('\n') + 1)));

  const std::string ptx = read_file(folder.path() / "code.ptx");
  Compiled compiled{.image = job.for_jit ? ptx : read_file(folder.path() / "code.cubin"),
                    .compiler = fmt::format("nvcc {} {}", release_in(ptx), join(flags, " "))};
  const std::vector<Signature> kernels = ptx_signatures(ptx);
  for (std::size_t i = 0; i < job.entries.size(); ++i)
    compiled.kernels[job.entries[i]] =
        with_source(pick_kernel(kernels, marked_symbol(ptx, i), code.file), code.content);
  for (const std::string& name : job.variables)
    compiled.variables[name] = variable_symbol(ptx, name);
  return compiled;
}

}  // namespace

Names flags_for_nvcc(Names flags, bool keep_target) {
  std::erase_if(flags, [=](const std::string& flag) {
    return flag.find("-default-") != std::string::npos ||
           flag.ends_with("-as-default-execution-space") || (!keep_target && is_target_flag(flag));
  });
  return flags;
}

Compiled compile_with_nvcc(const std::filesystem::path& nvcc, const Compilation& job,
                           const Monitor& monitor) {
  if (!job.for_jit) return run_nvcc(nvcc, job, fmt::format("sm_{}", job.architecture), monitor);
  try {
    return run_nvcc(nvcc, job,
                    fmt::format("compute_{}", std::min(oldest_architecture, job.architecture)),
                    monitor);
  } catch (const CodeError&) {  // It may use what only newer GPUs have.
    return run_nvcc(nvcc, job, fmt::format("compute_{}", job.architecture), monitor);
  }
}

}  // namespace lockstep::user
