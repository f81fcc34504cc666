// Counts allocations by standing in for glibc's allocator, and for mmap through the linker's
// --wrap.

#include "tests/memory/meter.hpp"

#include <atomic>
#include <cerrno>

#include <malloc.h>
#include <sys/mman.h>

namespace {

using lockstep::Index;

std::atomic<Index> held = 0;
std::atomic<Index> peak = 0;
constexpr Index alignment_room = Index{1} << 21;  // What Memory reserves beyond a block's size.

void count(Index bytes) {
  const Index now = held += bytes;
  for (Index most = peak; now > most && !peak.compare_exchange_weak(most, now);) {
  }
}

void* counted(void* block) {
  count(static_cast<Index>(malloc_usable_size(block)));
  return block;
}

void uncount(void* block) { count(-static_cast<Index>(malloc_usable_size(block))); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
void* __real_mmap(void*, std::size_t, int, int, int, off_t);
int __real_munmap(void*, std::size_t);

void* malloc(std::size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(std::size_t number, std::size_t size) noexcept {
  return counted(__libc_calloc(number, size));
}
void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return counted(__libc_memalign(alignment, size));
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = memalign(alignment, size);
  return *block ? 0 : ENOMEM;
}

void* realloc(void* block, std::size_t size) noexcept {
  uncount(block);
  return counted(__libc_realloc(block, size));
}

void free(void* block) noexcept {
  uncount(block);
  __libc_free(block);
}

void* __wrap_mmap(void* start, std::size_t size, int protection, int flags, int file,
                  off_t offset) {
  if (protection == PROT_NONE) count(static_cast<Index>(size) - alignment_room);
  return __real_mmap(start, size, protection, flags, file, offset);
}

int __wrap_munmap(void* start, std::size_t size) {
  count(alignment_room - static_cast<Index>(size));
  return __real_munmap(start, size);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

Index lockstep::test::peak_bytes(const std::function<void()>& work) {
  const Index before = peak = held.load();
  work();
  return peak - before;
}
