#pragma once

#include <map>
#include <optional>

#include "core/verify/capture/capture.hpp"

namespace lockstep::capture {

/// What one step wrote to one buffer.
struct Write {
  const Step* step = nullptr;
  const Use* use = nullptr;
};

/// How data flows between a capture's steps. The capture must outlive it.
class Flow {
 public:
  explicit Flow(const Capture& capture);

  [[nodiscard]] const std::vector<Step>& steps() const { return capture_.steps; }

  /// The earlier writes that a step may have read through a buffer, oldest first. Nothing tells how
  /// far a kernel reads, so in a pool these are the writes at its pointer.
  [[nodiscard]] const std::vector<Write>& sources(const Use& use) const;
  /// All earlier writes that still lie in a buffer's range.
  [[nodiscard]] const std::vector<Write>& within_reach(const Use& use) const;
  [[nodiscard]] const std::vector<const Step*>& readers(const Use& use) const;

  /// What some of an allocation held before a launch, or after a step; nothing if it was not kept.
  [[nodiscard]] std::optional<std::string> before(const Step& step, const Use& use,
                                                  const Addresses& window) const;
  [[nodiscard]] std::optional<std::string> after(const Step& step, const Use& use,
                                                 const Addresses& window) const;

  /// Whether the watcher followed every step before this one.
  [[nodiscard]] bool is_whole(const Step& step) const { return step.number < first_unseen_; }
  /// Whether `sources` has all that was ever written to the source of a copy.
  [[nodiscard]] bool knows_all_sources(const Step& step, const Use& use) const;
  [[nodiscard]] bool is_address(Index value) const;

 private:
  using BlockKey = std::pair<Index, Index>;

  void link(const Step& step, const Use& use, const std::vector<Write>& live, bool pooled);

  const Capture& capture_;
  std::map<BlockKey, std::vector<Write>> writes_;
  std::map<const Use*, std::vector<Write>> sources_;
  std::map<const Use*, std::vector<Write>> within_reach_;
  std::map<const Use*, std::vector<const Step*>> readers_;
  std::map<Index, Index> allocations_;
  Index first_unseen_ = std::numeric_limits<Index>::max();
  std::map<BlockKey, Index> first_forgotten_;
};

}  // namespace lockstep::capture
