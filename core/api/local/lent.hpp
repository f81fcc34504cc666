#pragma once

#include "core/api/local/session.hpp"

namespace lockstep::api {

/// A dense array in the caller's memory, which stays there for the length of a call.
struct LentArray {
  ArraySpec spec;
  const void* elements = nullptr;
  std::optional<int> gpu;
  StreamId stream = legacy_stream;  ///< A stream on which it is ready.
  /// If this is set, it is held until the queued work is complete. An allocator that reuses memory
  /// in the order of the work's own stream needs none.
  std::shared_ptr<void> owner;

  [[nodiscard]] bool overlaps(const void* start, Index bytes) const;
};

/// Copies a box of the array to the host. One that is there already, and is wanted whole, is
/// not copied.
Array read_lent(Session& session, const LentArray& array, const Box& box);

/// An input of a pipeline, with such parts as its "flats" and "darks".
struct LentInput {
  LentArray values;
  std::map<std::string, LentArray> parts;
};

using LentInputs = std::map<std::string, LentInput>;

/// Gives the pipeline's inputs of those names the arrays, which are then examined as files are.
/// Those on the venue's GPU are used where they lie.
void attach(Pipeline& pipeline, const LentInputs& inputs, Session& session,
            const Venue& venue = {});

/// Applies overrides, of which the arrays are further inputs.
Pipeline with_lent_inputs(const Pipeline& pipeline, Overrides overrides, const LentInputs& inputs,
                          Session& session, const Venue& venue = {});

}  // namespace lockstep::api
