#pragma once

#include <functional>
#include <optional>

#include "core/execute/observer.hpp"
#include "core/execute/slab.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep {

struct StageRun {
  std::string id;
  std::string kind;
  double seconds = 0;
  Names warnings;
  std::vector<ArraySpec> specs;
  std::vector<std::optional<Array>> outputs;  ///< Those that are targets or scalars.
  std::string compiler;
  std::vector<std::pair<std::string, double>> scalars;  ///< By name, if it has several outputs.
  std::optional<Array> residuals;                       ///< A solver's.
  Counts counts;

  /// The first output, if it is a scalar.
  [[nodiscard]] std::optional<double> value() const {
    const std::optional<Array>& first = outputs.front();
    if (!first || first->spec().rank() > 0 || is_complex(first->spec().dtype)) return std::nullopt;
    return first->at(0);
  }

  /// Its first output, its scalars and how far a solver came.
  [[nodiscard]] std::string summary() const;
};

struct StepResult {
  StageRun run;  ///< Of its outputs, it has the scalars.
  std::vector<Handle> outputs;
};

/// With a slab, the inputs are its parts of the wholes.
StepResult run_step(const Step& step, const Handles& inputs, const Parameters& parameters,
                    Backend& backend, const Monitor& monitor, const Slab* slab = nullptr);

/// What is told of a step that has run. `fetch` gives an output, if it is to be had.
StageRun account_of(const Step& step, const InputSpecs& inputs, const Parameters& parameters,
                    const std::vector<ArraySpec>& outputs, const CallStats& stats,
                    const std::function<std::optional<Array>(std::size_t)>& fetch);

/// A step that has just run, while its backend still holds its arrays.
struct StepEvent {
  std::size_t step;
  const Parameters& parameters;  ///< Those of the whole.
  const Slab& slab;
  const Handles& inputs;
  const StepResult& result;
  Backend& backend;
};

using Inspector = std::function<void(const StepEvent&, const Monitor&)>;

/// Makes the work's exceptions name the stage and the backend.
void in_stage(const Step& step, const std::string& backend, const std::function<void()>& work);

/// Runs the steps in order, with arrays staying in the backend between them. Returns the targets.
/// An exception names the stage that it came from.
std::vector<Array> run_plan(const Plan& plan, Backend& backend, const Observer& observer = {},
                            const std::function<void(const StageRun&)>& on_stage = {},
                            const Inspector& inspect = {});

/// The backend, and a line for each stage, for a terminal.
std::string run_text(const BackendInfo& backend, const std::vector<StageRun>& stages);

}  // namespace lockstep
