#pragma once

#include "gpu/watch/observer.hpp"

namespace lockstep::watch {

/// The observer of `capture`. It keeps a shadow of each block, against which one pass finds what a
/// step changed. The journal gets a block's contents once, and from then on only the changes.
class Recorder final : public Observer {
 public:
  explicit Recorder(const Shared& shared) : shared_(shared) {}

  std::function<void(Json&)> launch(Device& device, const Launch& launch, Json& step) override;
  void transfer(Device& device, const Transfer& transfer, Json& step) override;
  void lose_track(const Launch* /*launch*/) override { shared_.memory.forget_contents(); }
  [[nodiscard]] bool wants_graph(int /*launches*/) const override { return true; }

 private:
  void keep_inputs(Device& device, const Launch& launch, const Reach& reach, Json& step);
  bool keep_code(Kernel& kernel, bool chosen);
  void record_writes(Device& device, Kernel& kernel, const Reach& reach, Json& step);

  /// Adds the source or the destination of a copy.
  void record_end(Device& device, const Rows& rows, bool written, bool with_values, Json& step);
  /// Adds what a scan marked, with the values if they are kept. Returns whether they are.
  bool add_values(Device& device, const Summary& summary, Address start, bool chosen, Json& buffer);
  /// Returns the reference to a range's bytes, or null if they are beyond the size limit.
  Json keep(Device& device, const Range& range, bool chosen);

  Shared shared_;
  std::map<std::pair<Count, Bytes>, Json> kept_;  ///< The keys are fingerprints and sizes.
  std::map<std::weak_ptr<Image>, Json, std::owner_less<>> images_;
};

}  // namespace lockstep::watch
