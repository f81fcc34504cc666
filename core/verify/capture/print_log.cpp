#include "core/verify/capture/print_log.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.hpp"

namespace lockstep::capture {

PrintLog::PrintLog() : file_(memfd_create("lockstep-printed", MFD_CLOEXEC)) {
  if (!file_ || fcntl(file_.get(), F_SETFL, O_APPEND) != 0)
    throw Unavailable("cannot start a program: " + system_message());
}

std::string PrintLog::take() {
  constexpr off_t most = 16'000;
  struct stat status{};
  if (fstat(file_.get(), &status) != 0 || status.st_size == taken_) return "";
  // A script that writes to /dev/stdout empties the file.
  if (status.st_size < taken_) taken_ = 0;
  const off_t from = std::max(taken_, status.st_size - most);
  std::string text(status.st_size - from, '\0');
  text.resize(std::max<ssize_t>(0, pread(file_.get(), text.data(), text.size(), from)));
  if (from > taken_) text.insert(0, "\n[…]\n");
  taken_ = status.st_size;
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken_);
  return text;
}

}  // namespace lockstep::capture
