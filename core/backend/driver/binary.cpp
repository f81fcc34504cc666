#include "core/backend/driver/binary.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/process.hpp"

namespace lockstep::doctor {
namespace {

/// The CUDA version that introduced a PTX version. PTX 7.n came with CUDA 11.n, 8.n with 12.n and
/// 9.n with 13.n, except that 8.6 to 8.8 came with 12.(n + 1).
int cuda_of_ptx(int major, int minor) {
  return 1000 * (major + 4) + 10 * (major == 8 && minor > 5 ? minor + 1 : minor);
}

/// Parses what cuobjdump prints with no option, which is a header for each image in the file.
GpuCode code_in(const std::string& headers) {
  GpuCode code;
  bool ptx = false;
  std::optional<Target> target;
  for (const std::string& line : split(headers, '\n')) {
    if (line.starts_with("Fatbin ")) {
      ptx = line.starts_with("Fatbin ptx");
      target = ptx || line.starts_with("Fatbin elf") ? std::optional(Target{}) : std::nullopt;
    }
    if (target && line.starts_with("arch = ")) target = parse_target(split(line, '=').back());
    int major = 0;
    int minor = 0;
    if (!target || std::sscanf(line.c_str(), "code version = [%4d,%4d]", &major, &minor) != 2)
      continue;
    if (ptx) target->needs = cuda_of_ptx(major, minor);
    (ptx ? code.ptx : code.machine_code).insert(*target);
    code.toolkit = std::max(code.toolkit, target->needs);
  }
  return code;
}

/// The toolkit that built a file. The ELF header of its first image says "toolkit=13.0" or, before
/// CUDA 13, "toolkit=129".
int toolkit_of(const std::string& cuobjdump, const std::string& file, const Monitor& monitor) {
  const std::string line =
      run_to_end({"/bin/sh", "-c", R"("$0" -elf "$1" 2>&1 | grep -a -m1 -o 'toolkit *= *[0-9.]*')",
                  cuobjdump, file},
                 {}, monitor)
          .printed;
  const Names parts = split(split(split(line, '\n').front(), '=').back(), '.');
  const auto first = static_cast<int>(parse_integer(parts.front()).value_or(0));
  if (parts.size() == 1) return first / 10 * 1000 + first % 10 * 10;
  return 1000 * first + 10 * static_cast<int>(parse_integer(parts[1]).value_or(0));
}

}  // namespace

Binary inspect_binary(const std::filesystem::path& file, const Monitor& monitor) {
  if (access(file.c_str(), R_OK) != 0)
    throw InputError(fmt::format("cannot read {}: {}", file.string(), system_message()));
  const auto cuobjdump = find_cuda_program("cuobjdump");
  if (!cuobjdump)
    throw Unavailable(
        "--binary needs cuobjdump on the PATH; it is the CUDA toolkit's package cuda-cuobjdump");
  const std::string path = std::filesystem::absolute(file);
  const Finished listing = run_to_end({*cuobjdump, path}, {}, monitor);
  Binary binary{code_in(listing.printed), {}};
  if (binary.code.machine_code.empty() && binary.code.ptx.empty()) {
    throw InputError(fmt::format(
        "cuobjdump finds no GPU code in {}; if its kernels are in a library, give that{}",
        file.string(),
        listing.status == 0 ? "" : fmt::format(" ({})", split(listing.printed, '\n').front())));
  }
  if (const int toolkit = toolkit_of(*cuobjdump, path, monitor); toolkit > 0)
    binary.code.toolkit = toolkit;
  for (const std::string& line :
       split(run_to_end({"/bin/sh", "-c", R"(LC_ALL=C ldd "$0")", path}, {}, monitor).printed,
             '\n')) {
    const std::string library = split(line, ' ').front();
    if (line.ends_with("=> not found") && library != "libcuda.so.1" &&
        std::ranges::count(binary.missing_libraries, library) == 0)
      binary.missing_libraries.push_back(library);
  }
  return binary;
}

}  // namespace lockstep::doctor
