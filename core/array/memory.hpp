#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/array/dtype.hpp"
#include "core/base/system.hpp"

namespace lockstep {

/// Host bytes; copies refer to the same block. A large block is an anonymous file, which another
/// process can map from its descriptor and which vanishes with its last user, however that ends.
class Memory {
 public:
  Memory() = default;

  /// Zeroed bytes. Throws OutOfMemory rather than leave the matter to the kernel's OOM killer.
  explicit Memory(Index size);

  /// Maps, read-only, a block that another process made.
  Memory(Descriptor file, Index size);

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// Some of the bytes, which keep the whole block alive and cannot be shared as a descriptor.
  [[nodiscard]] Memory slice(Index first, Index size) const {
    Memory part = *this;
    part.bytes_ = bytes_.subspan(first, size);
    part.descriptor_ = -1;
    return part;
  }

  /// Has the kernel provide the pages now, which costs less than a fault for each.
  void prepare_for_writing() const;

  /// Gives the bytes huge pages, where the kernel has them. A memory-backed file gets small ones
  /// by default, which cost several times as much and for which its threads queue.
  void prefer_huge_pages() const;

  /// Of a block that another process made for both to write to.
  void allow_writing() const;

  /// The descriptor to share, or -1 for a small block.
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void map(Descriptor file, Index size, int protection);

  std::shared_ptr<void> owner_;
  std::span<std::byte> bytes_;
  int descriptor_ = -1;
};

/// Gets the pages of a new block of the heap on all cores, huge ones where the kernel has them.
void populate(void* start, std::size_t size);

}  // namespace lockstep
