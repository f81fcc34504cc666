#include "gpu/base/launch.cuh"
#include "gpu/stage/poison.hpp"

namespace lockstep::gpu {
namespace {

// A thread takes 16 bytes from an address that is a multiple of 16: as one value if all of them lie
// in the range, and otherwise one by one.
struct AlignedChunk {
  __device__ AlignedChunk(const void* memory, Index bytes) {
    const Index skew = reinterpret_cast<std::uintptr_t>(memory) % 16;
    const Index start = 16 * thread_index() - skew;
    from = max(start, Index{0});
    to = min(start + 16, bytes);
  }
  [[nodiscard]] __device__ bool whole() const { return to - from == 16; }

  Index from;
  Index to;
};

Launch for_each_chunk(const char* label, Index bytes) { return for_each(label, bytes / 16 + 2); }

__device__ std::uint8_t byte_at(const std::uint8_t* address, std::uint32_t word) {
  return word >> (8 * (reinterpret_cast<std::uintptr_t>(address) % 4));
}

__global__ void fill_kernel(std::uint8_t* memory, Index bytes, std::uint32_t word) {
  const AlignedChunk chunk(memory, bytes);
  if (chunk.whole()) {
    *reinterpret_cast<uint4*>(memory + chunk.from) = {word, word, word, word};
    return;
  }
  for (Index i = chunk.from; i < chunk.to; ++i) memory[i] = byte_at(memory + i, word);
}

/// `original` is aligned like `memory`.
__global__ void damage_kernel(const std::uint8_t* memory, Index bytes, const std::uint8_t* original,
                              std::uint32_t word, ChangedBytes* damage) {
  const AlignedChunk chunk(memory, bytes);
  if (chunk.whole()) {
    const uint4 now = *reinterpret_cast<const uint4*>(memory + chunk.from);
    const uint4 was = original ? *reinterpret_cast<const uint4*>(original + chunk.from)
                               : uint4{word, word, word, word};
    if (now.x == was.x && now.y == was.y && now.z == was.z && now.w == was.w) return;
  }
  int changed = 0;
  Index first = 0;
  for (Index i = chunk.to - 1; i >= chunk.from; --i) {
    if (memory[i] == (original ? original[i] : byte_at(memory + i, word))) continue;
    ++changed;
    first = i;
  }
  add_to(&damage->bytes, changed);
  if (changed > 0) atomicMax(&damage->first_complement, ~static_cast<Tally>(first));
}

/// SplitMix64's mixer, in which every bit changes half of the result's.
__device__ Tally mixed(Tally z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
  return z ^ (z >> 31);
}

/// `memory` is aligned to 8 bytes.
__global__ void digest_kernel(const std::uint8_t* memory, Index bytes, Tally* sum) {
  Tally own = 0;
  for (Index at = 8 * thread_index(); at < bytes; at += 8 * Index{gridDim.x} * blockDim.x) {
    Tally word = 0;
    if (at + 8 <= bytes) {
      word = *reinterpret_cast<const Tally*>(memory + at);
    } else {
      for (Index i = at; i < bytes; ++i) word = word << 8 | memory[i];
    }
    own += mixed(word ^ mixed(at + 1));
  }
  for (int apart = 16; apart > 0; apart /= 2) own += __shfl_xor_sync(0xffffffffU, own, apart);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
}

__global__ void shared_kernel(int words, std::uint32_t word) {
  extern __shared__ volatile std::uint32_t everything[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) everything[i] = word;
}

}  // namespace

void fill_with(void* memory, Index bytes, std::uint32_t word) {
  launch(for_each_chunk("poisoning", bytes), fill_kernel, static_cast<std::uint8_t*>(memory), bytes,
         word);
}

void find_damage(const void* memory, Index bytes, const void* original, std::uint32_t word,
                 ChangedBytes* damage) {
  launch(for_each_chunk("checking guards", bytes), damage_kernel,
         static_cast<const std::uint8_t*>(memory), bytes,
         static_cast<const std::uint8_t*>(original), word, damage);
}

void add_digest(const void* memory, Index bytes, Tally* sum) {
  launch(for_each("making a checksum", bytes / 256 + 1), digest_kernel,
         static_cast<const std::uint8_t*>(memory), bytes, sum);
}

void fill_shared_memory(std::uint32_t word) {
  constexpr const char* label = "poisoning shared memory";
  int device = 0;
  int most = 0;
  int multiprocessors = 0;
  check(cudaGetDevice(&device), label);
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), label);
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device), label);
  // Each block takes a multiprocessor to itself, so a few rounds of them reach every one.
  launch({label, 4 * multiprocessors, block_threads, static_cast<std::size_t>(most)}, shared_kernel,
         most / 4, word);
}

}  // namespace lockstep::gpu
