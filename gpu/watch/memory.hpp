#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/watch/device.hpp"
#include "gpu/watch/journal.hpp"

namespace lockstep::watch {

/// Bytes that would hold other values if a launch had gone the other way.
struct Suspect {
  Range range;
  StepNumber origin = 0;
  std::optional<Count> print;  ///< The fingerprint of what they really hold.
};

/// One of the program's allocations, or a variable of its code.
struct Block {
  /// Foreign memory is shared with another process or a graphics library, or belongs to a graph.
  enum class Kind { device, managed, pinned, foreign, variable, constant };

  Range range;
  Kind kind = Kind::device;
  CUcontext context = nullptr;
  Bytes guard = 0;  ///< The bytes that follow `range`, and that the program did not ask for.
  std::string symbol;
  std::int64_t id = 0;
  bool leads_to_heap = false;  ///< It may hold addresses that a kernel has allocated.
  bool fresh = false;          ///< Nothing has written to it.

  /// The addresses that it holds, if they are known. They are known only while `shadow` is current.
  std::optional<std::vector<Address>> pointers;
  Mirror shadow;
  bool shadow_is_current = false;
  std::optional<Count> print;  ///< The fingerprint of all of it, if that is known.
  bool journalled = false;     ///< The journal tells all that it holds.

  Mirror twin;  ///< What it would hold if its suspects had gone the other way.
  std::vector<Suspect> suspects;
  /// The launch that last wrote to it: where that ended, and how much each thread block wrote.
  struct Writer {
    StepNumber step = 0;
    Range range;
    Bytes share = 0;
  } writer;

  [[nodiscard]] Range with_guard() const { return {range.begin, range.end + guard}; }
  [[nodiscard]] bool is_variable() const { return kind >= Kind::variable; }
  /// Whether the host can change it with no call to the driver.
  [[nodiscard]] bool is_shared() const { return kind == Kind::managed || kind == Kind::pinned; }
};

/// All of the program's memory that the watcher knows of, by address.
class Memory {
 public:
  /// Replaces any blocks that it overlaps.
  Block& add(Block block);
  /// Adds mapped pages, which join those next to them.
  void map(const Range& range, CUcontext context);
  void unmap(const Range& range);
  void remove(Address begin);
  void remove_all(CUcontext context);

  /// The block that holds an address, in its guard or not; null if there is none.
  Block* find(Address address);
  std::vector<Block*> all(CUcontext context);

  /// Notes that anything may have been written to anywhere.
  void forget_contents();

  const Clusters& clusters();

  /// A stale address in the unused bytes of a struct may lie in what has since become the
  /// watcher's.
  std::function<bool(Address)> is_own;
  bool has_heap = false;  ///< Some block leads to the heap of kernels.

 private:
  std::map<Address, Block> blocks_;
  std::map<Address, Address> mapped_;
  std::int64_t added_ = 0;
  std::optional<Clusters> clusters_;
};

/// Whether kernels of the current context can read a block.
bool is_readable(const Block& block);

/// Whether an address is of the host's ordinary memory, and the current GPU can use such memory.
bool is_pageable(Address address);

/// The first bytes at each address of the host, but for those on the calling thread's stack.
std::string host_bytes_at(const std::vector<Address>& addresses);

/// Whether the driver knows an address, which may be of another process or of a graphics library.
bool is_known_to_driver(Address address);

}  // namespace lockstep::watch
