#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/watch/textures.hpp"
#include "gpu/watch/work.hpp"

namespace lockstep::watch {

/// The part of a block from one of a launch's pointers up to the next. A pool's block may hold
/// other arrays there too.
struct Region {
  Block* block = nullptr;
  Range range;
  Address anchor = 0;  ///< The pointer. The first region of a block also has what lies before it.
  /// The argument from 1, with the offset within a struct, as in "2" or "1+16"; a variable's
  /// symbol; or "*" for a block that only a pointer in memory leads to.
  std::string label;
  Element element;
  bool is_guard = false;

  [[nodiscard]] Span span(Span::Mark mark = Span::Mark::all, const Mirror& other = {}) const {
    return {range.begin, range.size(), other.of(range.begin), anchor, 0, 0, mark};
  }
};

/// The memory that a launch can get at.
struct Reach {
  std::vector<Block*> blocks;
  std::vector<Region> regions;
  std::vector<std::size_t> pointers;                      ///< Their offsets within the arguments.
  std::vector<std::pair<std::size_t, Texture>> textures;  ///< Each has its handle's offset.
  /// The addresses of the host's ordinary memory in structs, of which most are stale.
  std::vector<Address> on_the_host;
  bool adrift =
      false;  ///< A pointer lies outside all blocks, as one to an array that counts from 1 may.
  bool indirect = false;  ///< Some block holds an address of another.
};

/// Gives the addresses that a block holds, or nothing if they are too many to list.
using PointerFinder = std::function<std::optional<std::vector<Address>>(Block&)>;

/// Follows the arguments, the code's variables, and pointers in what those lead to. `pointers_in`
/// is called once for each block. Throws Obstacle if they lead to memory that is not the watcher's
/// to read.
Reach reach_of(const Launch& launch, Memory& memory, const Textures& textures,
               const PointerFinder& pointers_in);

/// The same without the pointers in memory, which needs no work on the GPU.
Reach direct_reach(const Launch& launch, Memory& memory, const Textures& textures);

/// Marks the blocks in which a launch may leave addresses from malloc.
void follow_heap(const Launch& launch, Memory& memory, const Textures& textures);

/// Lists a block's addresses, after a quicker scan for whether it has any.
std::optional<std::vector<Address>> find_pointers(Device& device, const Block& block);

/// Whether a kernel may write to a CUDA array, which the watcher does not read.
bool writes_surfaces(const Kernel& kernel, const Textures& textures);

/// Throws Obstacle unless all that a launch does can be taken back.
void require_repeatable(const Launch& launch, const Reach& reach, const Textures& textures);

/// The blocks that are watched for stray writes, which is all of them unless they are very large.
std::vector<Block*> surveyed_blocks(Memory& memory, CUcontext context);

/// Notices writes to the blocks beyond a launch's reach, by their fingerprints. It watches a
/// kernel's first launch, and the first whose pointers lie otherwise within their blocks.
class StrayWatch {
 public:
  StrayWatch(Device& device, Memory& memory, const Launch& launch, const Reach& reach);

  enum class Found { nothing, in_managed_memory, on_the_device };
  /// Marks the kernel if it strayed.
  [[nodiscard]] Found look() const;

 private:
  Device& device_;
  std::shared_ptr<Kernel> kernel_;
  std::vector<Span> spans_;
  std::vector<bool> managed_;
  std::vector<Summary> before_;
};

}  // namespace lockstep::watch
