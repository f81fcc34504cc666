#pragma once

#include <span>

#include "core/io/file.hpp"

// These functions work on file descriptors. They throw InputError with only the cause, not the
// path.
namespace lockstep::io {

Descriptor open_or_throw(const Path& file, int flags);
void write_at(const Descriptor& file, Index offset, std::span<const std::byte> bytes);

/// Waits until what was written is on the disk.
void sync_to_disk(const Descriptor& file);

/// Writes parts of an existing file from many threads at once. On tmpfs, `write` lets only one
/// thread copy at a time, so long runs go through a memory map there.
class ParallelWriter {
 public:
  explicit ParallelWriter(const Path& file);

  [[nodiscard]] bool is_mapped() const { return !mapping_.bytes().empty(); }

  /// Faults in the pages of a part that is yet to be written, if the file is mapped. It only saves
  /// time.
  void prepare(Index offset, Index size) const;

  void write(Index offset, std::span<const std::byte> bytes) const;
  void sync_to_disk() const { io::sync_to_disk(file_); }

 private:
  [[nodiscard]] bool maps(Index offset, Index size) const;

  Descriptor file_;
  Memory mapping_;
};

}  // namespace lockstep::io
