#include "gpu/watch/stacks.hpp"

#include <climits>
#include <span>

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace lockstep::watch {
namespace {

/// The calling thread's Python stack as faulthandler prints it, which needs no lock. It is empty in
/// other programs, and from Python 3.13 on, which hides the function.
std::string python_stack() {
  static const auto thread_state =
      reinterpret_cast<void* (*)()>(dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState"));
  static const auto dump =
      reinterpret_cast<void (*)(int, void*)>(dlsym(RTLD_DEFAULT, "_Py_DumpTraceback"));
  void* state = thread_state && dump ? thread_state() : nullptr;
  if (!state) return "";
  static const int file = out_of_the_way(memfd_create("lockstep-stack", MFD_CLOEXEC));
  lseek(file, 0, SEEK_SET);
  dump(file, state);
  std::string text(std::max<off_t>(0, lseek(file, 0, SEEK_CUR)), '\0');
  text.resize(std::max<ssize_t>(0, pread(file, text.data(), text.size(), 0)));
  return text;
}

struct CodeLocation {
  Address address;
  const char* file = nullptr;  ///< Null if no file holds the address, and empty for the program.
  Address base = 0;
};

/// Unlike dladdr, this does not wait for a thread that is running a library's constructors.
CodeLocation locate_code(Address address) {
  CodeLocation place{address};
  const auto holds = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    CodeLocation& wanted = *static_cast<CodeLocation*>(data);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD ||
          wanted.address - object->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
        continue;
      wanted = {wanted.address, object->dlpi_name, object->dlpi_addr};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(holds, &place);
  return place;
}

/// Each frame as its file and its address there, without those of the driver and the watcher.
Json frames_of(const std::vector<void*>& addresses) {
  std::string program(PATH_MAX, '\0');
  program.resize(std::max<ssize_t>(0, readlink("/proc/self/exe", program.data(), program.size())));
  Json frames = Json::array();
  for (void* address : addresses) {
    const CodeLocation place = locate_code(reinterpret_cast<Address>(address));
    if (!place.file) continue;
    std::string file = *place.file != '\0' ? place.file : program;
    if (std::string whole(PATH_MAX, '\0');
        !file.starts_with('/') && realpath(file.c_str(), whole.data()))
      file = whole.c_str();
    if (file.ends_with("/watch.so") || file.find("/libcuda.so") != std::string::npos ||
        file.find("/libcupti.so") != std::string::npos)
      continue;
    // A return address follows its call.
    frames.push_back({file, place.address - place.base - 1});
  }
  return frames;
}

}  // namespace

std::int64_t Stacks::here(bool with_python) {
  std::vector<void*> addresses(40);
  addresses.resize(backtrace(addresses.data(), static_cast<int>(addresses.size())));
  const std::string python = with_python ? python_stack() : "";
  const auto [entry, is_new] = known_.try_emplace({addresses, python}, std::ssize(known_) + 1);
  if (is_new) {
    journal_.write("stack",
                   {{"id", entry->second}, {"frames", frames_of(addresses)}, {"python", python}});
  }
  return entry->second;
}

}  // namespace lockstep::watch
