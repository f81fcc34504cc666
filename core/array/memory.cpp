#include "core/array/memory.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "core/array/page_advice.hpp"
#include "core/base/error.hpp"
#include "core/base/parallel.hpp"
#include "core/base/text.hpp"

namespace lockstep {
namespace {

constexpr Index smallest_shared = Index{1} << 20;
constexpr Index huge_page = Index{1} << 21;
constexpr Index largest_at_once = Index{1} << 33;  // Faulting in more would delay a cancel.

[[noreturn]] void refuse(Index size, const std::string& reason) {
  throw OutOfMemory(
      fmt::format("out of host memory: {} more is needed ({}); --select takes fewer rows",
                  format_bytes(static_cast<double>(size)), reason));
}

/// The pages of size `page` that lie wholly within the bytes.
std::span<std::byte> whole_pages(std::span<std::byte> bytes, std::size_t page) {
  void* start = bytes.data();
  std::size_t space = bytes.size();
  if (!std::align(page, page, start, space)) return {};
  return bytes.last(space).first(space / page * page);
}

}  // namespace

Memory::Memory(Index size) {
  if (size < smallest_shared) {
    auto block = std::make_shared<std::vector<std::byte>>(size);
    bytes_ = *block;
    owner_ = std::move(block);
    return;
  }
  if (const auto kibibytes = kernel_figure("/proc/meminfo", "MemAvailable")) {
    const double available = 1024 * std::stod(*kibibytes);
    if (static_cast<double>(size) > available) refuse(size, format_bytes(available) + " is free");
  }
  Descriptor file(memfd_create("lockstep-array", MFD_CLOEXEC));
  if (!file || ftruncate(file.get(), size) != 0) refuse(size, system_message());
  map(std::move(file), size, PROT_READ | PROT_WRITE);
  if (size <= largest_at_once) prefer_huge_pages();
}

Memory::Memory(Descriptor file, Index size) { map(std::move(file), size, PROT_READ); }

Memory Memory::borrowed(const void* start, Index size) {
  Memory memory;
  memory.bytes_ = {static_cast<std::byte*>(const_cast<void*>(start)),
                   static_cast<std::size_t>(size)};
  return memory;
}

Memory Memory::detached() const {
  const std::size_t size = bytes_.size();
  if (std::cmp_less(size, smallest_shared)) {
    Memory copy(std::ssize(bytes_));
    std::ranges::copy(bytes_, copy.bytes_.begin());
    return copy;
  }
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | (descriptor_ < 0 ? MAP_ANONYMOUS : 0), descriptor_, 0);
  if (start == MAP_FAILED) refuse(std::ssize(bytes_), system_message());
  Memory copy = borrowed(start, std::ssize(bytes_));
  copy.owner_ = {start, [size](void* block) { munmap(block, size); }};
  if (descriptor_ < 0) std::ranges::copy(bytes_, copy.bytes_.begin());
  return copy;
}

void Memory::prepare_for_writing() const {
  const auto pages = whole_pages(bytes_, getpagesize());
  if (!pages.empty()) madvise(pages.data(), pages.size(), MADV_POPULATE_WRITE);
}

void Memory::prefer_huge_pages() const {
  constexpr Index at_once = 16 * huge_page;  // Each collapse interrupts every core.
  const auto pages = whole_pages(bytes_, huge_page);
  if (pages.empty()) return;
  parallel_ranges(std::ssize(pages), at_once, {}, [&](Range range) {
    // MADV_COLLAPSE skips a huge page unless at least one of its small pages exists.
    for (Index at = range.from; at < range.to; at += huge_page)
      madvise(&pages[at], 1, MADV_POPULATE_WRITE);
    madvise(&pages[range.from], range.size(), MADV_COLLAPSE);
  });
}

void Memory::allow_writing() const {
  if (mprotect(bytes_.data(), bytes_.size(), PROT_READ | PROT_WRITE) != 0)
    refuse(std::ssize(bytes_), system_message());
}

void Memory::map(Descriptor file, Index size, int protection) {
  // The mapping starts on a huge page boundary, so that the file can have huge pages.
  std::size_t room = size + huge_page;
  void* start = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) refuse(size, system_message());
  descriptor_ = file.get();
  owner_ = {start, [room, file = std::make_shared<Descriptor>(std::move(file))](void* block) {
              munmap(block, room);
            }};
  std::align(huge_page, size, start, room);
  if (mmap(start, size, protection, MAP_SHARED | MAP_FIXED, descriptor_, 0) == MAP_FAILED)
    refuse(size, system_message());
  bytes_ = {static_cast<std::byte*>(start), static_cast<std::size_t>(size)};
}

void populate(void* start, std::size_t size) {
  constexpr std::size_t smallest = 4 * huge_page;
  if (size < smallest) return;
  const auto pages = whole_pages({static_cast<std::byte*>(start), size}, huge_page);
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  parallel_ranges(std::ssize(pages), huge_page, {}, [&](Range range) {
    madvise(&pages[range.from], range.size(), MADV_POPULATE_WRITE);
  });
}

}  // namespace lockstep
