#include "core/system.hpp"

#include <fstream>

#include <sys/utsname.h>
#include <unistd.h>

namespace lockstep {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Environment host_environment() {
  utsname system{};
  uname(&system);
  return {{"lockstep", version()},
          {"host", system.nodename},
          {"system", std::string(system.sysname) + " " + system.release + " " + system.machine},
          {"compiler", LOCKSTEP_COMPILER}};
}

std::string version() { return LOCKSTEP_VERSION; }

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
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
