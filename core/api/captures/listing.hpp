#pragma once

#include "core/api/context.hpp"
#include "core/verify/capture/values.hpp"

// The steps of a watched program with their buffers, for a caller that lets its user look through
// them. No sentence here names an option of the command line.
namespace lockstep::api {

/// One capture, or a good and a bad one.
struct OpenCaptures {
  std::shared_ptr<const capture::Capture> run;
  std::shared_ptr<const capture::Capture> good;
};

/// Opens a capture, and the good one unless that is empty. Each is a folder or its capture.json.
OpenCaptures open_captures(const Path& run, const Path& good = {});

struct BufferValues {
  Array values;
  std::optional<Array> reference;
};

/// A buffer of a step, whose values were kept.
struct ListedBuffer {
  std::string name;  ///< Such as "argument 2, written". No other buffer of the step has it.
  bool compared = false;
  /// What the values are likely to be. If `worst` is set, they are just that.
  ArraySpec spec;
  std::optional<WorstElement> worst;
  double largest_error = not_measured;
  std::function<BufferValues(const Monitor&)> read;

  /// Its `step` and `label` name this argument of the kernel, or this copy. Its type and shape are
  /// those that were given, if any.
  capture::BufferHint hint;
  bool sampled = false;  ///< Only a sample of it was kept.
  Index least_bytes = 0;
  Index most_bytes = 0;

  /// Why it cannot have that type and shape, in a sentence; empty if it can.
  [[nodiscard]] std::string misfit(const std::string& type, const Shape& shape) const;
};

struct ListedStep {
  const capture::Step* step = nullptr;  ///< It is null in the line for the program's end.
  bool judged = false;
  std::string status;
  std::string account;
  std::vector<ListedBuffer> buffers;
  std::size_t usual = 0;  ///< The buffer that fared worst, or else one that was written.
};

struct CaptureListing {
  OpenCaptures captures;
  /// The report of `diff` or `check`. A capture alone has none.
  std::optional<Report> report;
  /// It has a line for each of `steps`, and notes on the whole.
  Report lines;
  std::vector<ListedStep> steps;
  std::string headline;
  std::vector<Path> files;
};

/// Lists every step, and judges it if there is a good capture or the program was checked. Hints
/// that name no buffer of it are ignored.
CaptureListing list_steps(const Context& context, const OpenCaptures& captures,
                          capture::BufferHints hints, const lockstep::diff::Rules& rules);

/// A step's kernel, arguments and call stack.
std::string step_details(const capture::Step& step);

/// The types that a buffer can be given.
Names buffer_types();

}  // namespace lockstep::api
