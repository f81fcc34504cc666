#pragma once

#include <functional>
#include <optional>

#include "core/execute/observer.hpp"
#include "core/execute/slab_plan.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep {

struct StageRun {
  std::string id;
  std::string kind;
  double seconds = 0;
  Names warnings;
  std::vector<ArraySpec> specs;
  std::vector<std::optional<Array>> outputs;  ///< Only scalars are fetched.
  std::string compiler;
  std::vector<std::pair<std::string, double>>
      scalars;                     ///< The scalar outputs by name, if there are several outputs.
  std::optional<Array> residuals;  ///< Present for a solver.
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

/// The record of a step that has run. `fetch` gives an output, if it is to be had.
StageRun account_of(const Step& step, const InputSpecs& inputs, const Parameters& parameters,
                    const std::vector<ArraySpec>& outputs, const CallStats& stats,
                    const std::function<std::optional<Array>(std::size_t)>& fetch);

/// A step that has just run, while its backend still holds its arrays.
struct StepEvent {
  std::size_t step;
  const Parameters& parameters;  ///< These are for the whole array, not the slab.
  const Slab& slab;
  const Handles& inputs;
  const std::vector<Handle>& outputs;
  const StageRun& run;
  Backend& backend;
};

using Inspector = std::function<void(const StepEvent&, const Monitor&)>;

/// Makes the work's errors carry the stage's id, and name the stage and the backend.
void in_stage(const Step& step, const std::string& backend, const std::function<void()>& work);

/// A box of an array, in a backend.
struct BackendPiece {
  Handle handle;
  Box box;
};

/// Where a slab's arrays come from and go to. `step` is an index into the plan's steps.
struct SlabHooks {
  /// Gives an array that no step of the slab makes, when it is first needed.
  std::function<BackendPiece(const std::string& key, std::size_t step)> read;
  std::function<Parameters(std::size_t step)> parameters;
  std::function<Monitor(std::size_t step)> monitor;
  Inspector on_step;
};

/// Runs a slab's steps in order, with the arrays staying in the backend for as long as they are
/// needed. Whole runs, passes and previews all go through this.
void run_slab(const Plan& plan, const SlabPlan& slab_plan, Backend& backend,
              const SlabHooks& hooks);

/// Runs all of a plan as one slab. `read` gives a source, when it is first needed.
void run_whole(const Plan& plan, Backend& backend, const Observer& observer,
               const std::function<Handle(const std::string& key, std::size_t step)>& read,
               const Inspector& on_step);

/// Does that with sources on the host, and returns the targets.
std::vector<Array> run_plan(const Plan& plan, Backend& backend, const Observer& observer = {},
                            const std::function<void(const StageRun&)>& on_stage = {},
                            const Inspector& inspect = {});

}  // namespace lockstep
