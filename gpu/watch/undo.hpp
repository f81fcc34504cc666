#pragma once

#include "gpu/watch/reach.hpp"

namespace lockstep::watch {

/// Saves the blocks that a series of steps may write, so that all of it can be taken back. Its
/// functions throw Obstacle for a step that could not be.
class Undo {
 public:
  Undo(Device& device, Memory& memory, const Textures& textures)
      : device_(device), memory_(memory), textures_(textures) {}

  void prepare(const Launch& launch);
  /// Returns false for a copy to the host, which must not be made.
  bool prepare(const Transfer& transfer);

  void restore();

 private:
  void save(const Block& block);

  Device& device_;
  Memory& memory_;
  const Textures& textures_;
  std::map<const Block*, Mirror> saved_;
  std::vector<Range> skipped_;  ///< The host memory that copies would have written.
};

}  // namespace lockstep::watch
