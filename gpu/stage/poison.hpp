#pragma once

#include <cstdint>

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// How many bytes differ, and the complement of the first one's offset, so that both start at zero.
struct ChangedBytes {
  Tally bytes;
  Tally first_complement;
};

/// Repeats `word` over memory, with its low byte at addresses that are multiples of 4.
void fill_with(void* memory, Index bytes, std::uint32_t word);

/// Compares memory with `original`, or with what fill_with wrote if that is null.
void find_damage(const void* memory, Index bytes, const void* original, std::uint32_t word,
                 ChangedBytes* damage);

/// Adds to `sum` a checksum of the bytes, each with its place. The sum is the same in any order.
void add_digest(const void* memory, Index bytes, Tally* sum);

/// Leaves `word` all over every multiprocessor's shared memory, for the next kernel to find.
void fill_shared_memory(std::uint32_t word);

}  // namespace lockstep::gpu
