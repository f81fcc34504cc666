#include "core/base/system.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>

#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  const std::filesystem::path folder =
      parent.empty() ? std::filesystem::temp_directory_path() : parent;
  std::string pattern = folder / ".lockstep-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw Unavailable("cannot make a folder in " + folder.string() + ": " + system_message());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Environment host_environment() {
  utsname system{};
  uname(&system);
  return {{"lockstep", version()},
          {"host", system.nodename},
          {"system", std::string(system.sysname) + " " + system.release + " " + system.machine},
          {"compiler", LOCKSTEP_COMPILER},
          {"flags", LOCKSTEP_FLAGS}};
}

std::string version() { return LOCKSTEP_VERSION; }

Installation Installation::of_this_program() {
  return {std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path()};
}

std::optional<std::filesystem::path> find_cuda_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const std::string& folder :
       split(std::string(path ? path : "") + ":/usr/local/cuda/bin", ':')) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    if (file.is_absolute() && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::string read_file(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  std::string bytes(error ? 0 : size, '\0');
  if (error || !std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("cannot read " + file.string() + ": " +
                     (error ? error.message() : system_message()));
  }
  return bytes;
}

void write_file(const std::filesystem::path& file, const std::string& bytes) {
  if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush))
    throw InputError(system_message());
}

std::int64_t control_group_limit(const std::filesystem::path& root) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && !contains_word(controllers, "memory")) continue;
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const auto& name : std::filesystem::path(path)) {
      group /= name.relative_path();
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (std::int64_t limit = 0; std::ifstream(group / file) >> limit)
          least = std::min(least, limit);
      }
    }
  }
  return least;
}

std::int64_t free_memory() {
  const std::int64_t available =
      1024 * std::stoll(kernel_figure("/proc/meminfo", "MemAvailable").value_or("0"));
  return std::min(available, control_group_limit("/"));
}

std::optional<std::string> kernel_figure(const char* table, std::string_view key) {
  std::ifstream file(table);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    return line.erase(0, line.find_first_not_of(" \t:", key.size()));
  }
  return std::nullopt;
}

}  // namespace lockstep
