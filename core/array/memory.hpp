#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/array/dtype.hpp"
#include "core/base/system.hpp"

namespace lockstep {

/// A block of host memory, which copies share. A large block is an anonymous file (memfd): another
/// process can map it from its descriptor, and it is freed with its last user, even after a crash.
class Memory {
 public:
  Memory() = default;

  /// Allocates zeroed bytes. Throws OutOfMemory rather than risk the kernel's OOM killer.
  explicit Memory(Index size);

  /// Maps, read-only, a block that another process made.
  Memory(Descriptor file, Index size);

  /// Refers to memory that its owner keeps alive.
  static Memory borrowed(const void* start, Index size);

  /// The same bytes in a block that may be written to without changing this one. It holds no
  /// descriptor, of which a process has few. A large block's pages are copied only once written.
  [[nodiscard]] Memory detached() const;

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// Returns a part of the block. It keeps the whole block alive, and has no descriptor to share.
  [[nodiscard]] Memory slice(Index first, Index size) const {
    Memory part = *this;
    part.bytes_ = bytes_.subspan(first, size);
    part.descriptor_ = -1;
    return part;
  }

  /// Asks the kernel for all the pages now, which costs less than a page fault for each.
  void prepare_for_writing() const;

  /// Moves the block to huge pages if the kernel has them. An anonymous file gets small pages by
  /// default, which cost several times as much and make threads wait for each other.
  void prefer_huge_pages() const;

  /// Makes a block writable that another process made for both to write to.
  void allow_writing() const;

  /// The descriptor to share, or -1 for a small block.
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void map(Descriptor file, Index size, int protection);

  std::shared_ptr<void> owner_;
  std::span<std::byte> bytes_;
  int descriptor_ = -1;
};

/// Faults in the pages of a new heap block on all cores, as huge pages if the kernel has them.
void populate(void* start, std::size_t size);

}  // namespace lockstep
