#include "core/io/stamp.hpp"

#include <sys/stat.h>

namespace lockstep::io {

FileStamp::FileStamp(Path file) : file_(std::move(file)), opened_(state()) {}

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
  // `cp -p` sets the time of writing back, and `chmod` and `ln` change no value.
  if (now.content == opened_.content &&
      (now.changed == opened_.changed || now.access != opened_.access))
    return;
  throw InputChanged(file_.string() +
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
