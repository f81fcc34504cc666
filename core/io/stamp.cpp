#include "core/io/stamp.hpp"

#include <csignal>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/descriptor.hpp"

namespace lockstep::io {

namespace {

/// A write through a memory map updates the file's time only if its page was clean, so this writes
/// back the pages of a file that may be open for writing. A read lease is granted only if it is
/// not.
void clean_pages(const Path& file) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent)) return;
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!opened) return;
  // A writer that breaks the lease would otherwise send SIGIO, which kills the process.
  fcntl(opened.get(), F_SETSIG, SIGURG);
  if (fcntl(opened.get(), F_SETLEASE, F_RDLCK) != 0)
    sync_file_range(opened.get(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
}

}  // namespace

FileStamp::FileStamp(Path file) : file_(std::move(file)) {
  clean_pages(file_);
  opened_ = state();
}

FileStamp::State FileStamp::state() const {
  struct stat status{};
  if (stat(file_.c_str(), &status) != 0) return {};
  return {{static_cast<Index>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
           status.st_mtim.tv_nsec},
          {status.st_mode, status.st_uid, status.st_gid, static_cast<Index>(status.st_nlink)},
          {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

void FileStamp::check() const {
  const State now = state();
  // `cp -p` restores the modification time, while `chmod` and `ln` leave the content unchanged.
  if (now.content == opened_.content &&
      (now.changed == opened_.changed || now.access != opened_.access))
    return;
  refuse_changed(file_);
}

void refuse_changed(const Path& file) {
  throw InputChanged(file.string() +
                     " changed while it was being read; run again when nothing is writing to it");
}

void watch(StoredArray& array, const std::vector<FileStamp>& stamps) {
  const auto wrap = [all = std::make_shared<std::vector<FileStamp>>(stamps)](auto& function) {
    if (!function) return;
    function = [all, function](const auto&... arguments) {
      return guarded([&] { return function(arguments...); }, *all);
    };
  };
  wrap(array.read);
  wrap(array.fill);
  wrap(array.read_sparse);
}

}  // namespace lockstep::io
