#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/stage/staging_buffer.hpp"

// What a stage's Survey or Streaming method works with (docs/scale.md).
namespace lockstep {

/// A backend, with its staging buffers if it has any.
struct StreamWorker {
  Backend& backend;
  StagingBuffer* upload = nullptr;
  StagingBuffer* download = nullptr;

  /// Sends an array, or fetches one, with no copy of it on the host. The function is called on
  /// several threads, once for each line along the last axis, with that line's number.
  using LineVisitor = std::function<void(Index line, std::byte* elements)>;
  [[nodiscard]] Handle put(const ArraySpec& spec, const LineVisitor& fill) const;
  void get(const Handle& array, const LineVisitor& take) const;

  /// An array whose elements are never read.
  [[nodiscard]] Handle blank(const ArraySpec& spec) const;

  /// Does `count` items in order. With staging buffers, the next item is sent and the last result
  /// is taken while one is computed. An item whose result is null has nothing to take.
  void overlap(Index count, const std::function<Handles(Index)>& send,
               const std::function<Handle(Index, const Handles&)>& compute,
               const std::function<void(Index, const Handle&)>& take) const;
};

/// One call of a stage whose arrays are too large for a backend.
struct StreamedCall {
  const StageDeclaration& stage;
  InputSpecs inputs;
  Parameters parameters;
  std::vector<ArraySpec> outputs;
  Precision precision = Precision::float32;
  std::vector<StreamWorker> workers;
  Monitor monitor;

  /// The bytes that each worker's parts may take, and how many of those may be on the host. Both
  /// count in float32, so they are halved for float64. Neither is below the stage's `least_room`.
  Index room = 0;
  Index host_room = 0;

  /// Any thread may call these four.
  std::function<Array(const std::string& port, const Box&)> read;
  std::function<void(std::size_t output, const Box&, const Array&)> write;
  /// Makes an array of zeros in the host's memory or, once that is spent, in a mapped file.
  std::function<Array(const ArraySpec&)> allocate;
  /// Gives back the memory that the mapped files' pages have taken. Their values stay.
  std::function<void()> release;

  Counts counts;

  /// Runs a stage on a part, in the stream's precision.
  [[nodiscard]] std::vector<Handle> run(const StreamWorker& worker, const StageDeclaration& kind,
                                        const Handles& part, const Parameters& given) const;
  [[nodiscard]] std::vector<Array> run(const StageDeclaration& kind, const Arrays& part,
                                       const Parameters& given) const;

  /// Gives each worker an equal share of `count` items, and waits for all of them.
  void share(Index count, const std::function<void(const StreamWorker&, Range)>& work) const;

  /// Takes a solver's steps until its driver is content, and writes its residuals. `step` gets its
  /// number from 1, and returns its residual.
  void iterate(const Monitor& progress, const std::function<double(Index)>& step);

  /// Cuts an array into boxes that follow each other in memory, and that fit the host's room if an
  /// element takes that many bytes.
  [[nodiscard]] std::vector<Box> parts_of(const ArraySpec& spec, Index bytes_each) const;

  /// What the stage's threads take on a worker that computes on the host, if at most that many of
  /// them have work.
  [[nodiscard]] Index thread_scratch(Index busy) const;

  /// Reports that `done` of `count` equal parts are done.
  void report(std::size_t done, std::size_t count) const {
    monitor.report(static_cast<double>(done) / static_cast<double>(count));
  }
};

/// The same elements in another shape, with no attributes.
Array reshaped(const Array& array, const Shape& shape);

/// The offset of a box's first element.
Index offset_of(const ArraySpec& spec, const Box& box);

}  // namespace lockstep
