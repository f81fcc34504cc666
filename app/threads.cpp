// Lockstep's processes share their cores with each other, which two of OpenMP's habits spoil:
// - Idle threads spin, and keep the cores from the thread that they wait for.
// - Binding ties the first thread to one core, and a worker that it starts inherits only that.
// libgomp reads its settings as it loads, and has no call to change these. So before any library is
// initialised, the program starts itself again with the settings that it needs.

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>
#include <vector>

#include <unistd.h>

namespace {

bool binds_threads(std::string_view setting) {
  return setting.starts_with("OMP_PROC_BIND=") || setting.starts_with("OMP_PLACES=") ||
         setting.starts_with("GOMP_CPU_AFFINITY=");
}

bool says_how_to_wait(std::string_view setting) { return setting.starts_with("OMP_WAIT_POLICY="); }

void settle_threads(int count, char** arguments, char** environment) {
  // A watched program must inherit the user's own settings.
  const std::string_view command = count > 1 ? arguments[1] : "";
  if (command == "check" || command == "capture") return;
  std::vector<const char*> settings;
  while (*environment) settings.push_back(*environment++);
  const bool was_bound = std::erase_if(settings, binds_threads) > 0;
  if (std::ranges::none_of(settings, says_how_to_wait)) {
    settings.push_back("OMP_WAIT_POLICY=passive");
  } else if (!was_bound) {
    return;
  }
  settings.push_back(nullptr);
  std::array<char, PATH_MAX>
      program{};  // The real name is used, or `ps` would call the process "exe".
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) > 0)
    execve(program.data(), arguments, const_cast<char* const*>(settings.data()));
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto before_libraries = settle_threads;

}  // namespace
