#include "core/io/open_file.hpp"

#include <cstring>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace lockstep::io {

Descriptor open_or_throw(const Path& file, int flags) {
  Descriptor opened(open(file.c_str(), flags | O_CLOEXEC, 0666));
  if (!opened) throw InputError(system_message());
  return opened;
}

void write_at(const Descriptor& file, Index offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file.get(), bytes.data(), bytes.size(), offset);
    if (count < 0) throw InputError(system_message());
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void settle(const Descriptor& file) {
  if (fdatasync(file.get()) != 0) throw InputError(system_message());
}

SideBySideWriter::SideBySideWriter(const Path& file) : file_(open_or_throw(file, O_RDWR)) {
  struct statfs folder{};
  const Index size = lseek(file_.get(), 0, SEEK_END);
  if (size <= 0 || fstatfs(file_.get(), &folder) != 0 || folder.f_type != TMPFS_MAGIC) return;
  mapping_ = {open_or_throw(file, O_RDWR), size};
  mapping_.allow_writing();
}

void SideBySideWriter::write(Index offset, std::span<const std::byte> bytes) const {
  constexpr Index shortest_mapped = Index{1} << 18;
  const Index size = std::ssize(bytes);
  // A store to a page that the folder has no room for would be a signal, not an error.
  if (size < shortest_mapped || offset + size > std::ssize(mapping_.bytes()) ||
      fallocate(file_.get(), 0, offset, size) != 0)
    return write_at(file_, offset, bytes);
  const Memory place = mapping_.slice(offset, size);
  place.prepare_for_writing();
  std::memcpy(place.bytes().data(), bytes.data(), size);
  // The file keeps the pages. Left mapped, one thread would have to unmap them all at the end.
  const Index lead = offset % getpagesize();
  madvise(place.bytes().data() - lead, size + lead, MADV_DONTNEED);
}

}  // namespace lockstep::io
