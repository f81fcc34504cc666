#pragma once

#include "core/api/context.hpp"
#include "python/src/caller.hpp"

namespace lockstep::python {

/// A Python function that joins a pipeline.
struct FunctionEdit {
  std::string id;
  std::string after;  ///< Empty if it replaces the stage with that id.
  nb::object function;
  std::optional<nb::object> reference;
  std::string along;
  std::optional<Shape> shape;
  std::optional<std::string> type;
  bool uses_fft = false;
};

/// A pipeline with all that the caller changes in it.
struct Job {
  std::filesystem::path name;  ///< A file or a shipped pipeline. With `text`, it only names that.
  std::optional<std::string> text;
  std::vector<FunctionEdit> functions;
  std::map<std::string, std::filesystem::path> locations;
  Operands arrays;
  Overrides overrides;
  double timeout = api::Context().timeout;
  std::optional<Index> memory;

  /// Gives the caller the job's limits. It needs no GIL, and nor do the two below.
  void limit(Caller& caller) const;
  [[nodiscard]] Pipeline pipeline(Caller& caller, const api::Venue& venue = {}) const;
  [[nodiscard]] api::PlannedPipeline plan(Caller& caller, const Names& targets = {},
                                          const api::Venue& venue = {}) const;
  /// The overrides, with the locations among their inputs.
  [[nodiscard]] Overrides all_overrides() const;
};

void bind_job(nb::module_& module);

}  // namespace lockstep::python
