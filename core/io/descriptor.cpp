#include "core/io/descriptor.hpp"

#include <cstring>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/array/page_advice.hpp"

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

void sync_to_disk(const Descriptor& file) {
  if (fdatasync(file.get()) != 0) throw InputError(system_message());
}

ParallelWriter::ParallelWriter(const Path& file) : file_(open_or_throw(file, O_RDWR)) {
  struct statfs folder{};
  const Index size = lseek(file_.get(), 0, SEEK_END);
  if (size <= 0 || fstatfs(file_.get(), &folder) != 0 || folder.f_type != TMPFS_MAGIC) return;
  try {
    mapping_ = {open_or_throw(file, O_RDWR), size};
    mapping_.allow_writing();
  } catch (const OutOfMemory&) {
    mapping_ = {};  // Clusters may limit a job's address space.
  }
}

bool ParallelWriter::maps(Index offset, Index size) const {
  constexpr Index shortest = Index{1} << 18;
  return size >= shortest && offset + size <= std::ssize(mapping_.bytes());
}

void ParallelWriter::prepare(Index offset, Index size) const {
  if (maps(offset, size)) mapping_.slice(offset, size).prefer_huge_pages();
}

void ParallelWriter::write(Index offset, std::span<const std::byte> bytes) const {
  if (!maps(offset, std::ssize(bytes))) return write_at(file_, offset, bytes);
  const Index lead = offset % getpagesize();
  const auto pages = mapping_.bytes().subspan(offset - lead, lead + bytes.size());
  // If the folder is full, a store to a new page would raise SIGBUS, so the pages are requested
  // first.
  if (madvise(pages.data(), pages.size(), MADV_POPULATE_WRITE) != 0)
    return write_at(file_, offset, bytes);
  std::memcpy(&pages[lead], bytes.data(), bytes.size());
  // The file keeps the pages. If they stayed mapped, one thread would have to unmap them all at the
  // end.
  madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

}  // namespace lockstep::io
