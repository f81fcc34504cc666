#pragma once

#include <string>
#include <vector>

#include "core/stage/backend.hpp"

// An iterative stage (a solver) runs as three phases, which are stages that the catalogue does not
// list. KIND.start makes the state from the inputs, KIND.step updates the changing part of the
// state and gives a residual, and KIND.finish makes the outputs. Backends implement only the
// phases.
namespace lockstep {

//
// KIND.steps takes `count` steps in one call, for a solver whose steps are quicker than a message
// to its worker. Its outputs are those of KIND.step, stacked along a new first axis. Each step
// starts from the one before it, unless the changing state is given as a stack too.
enum class Phase { start, step, finish, steps };

/// The first steps of a solver, which checks take one at a time.
constexpr Index single_steps = 32;

/// Arrays of one spec along a new first axis, and some of those again.
Array stacked(const std::vector<Array>& arrays);
Array layer_of(const Array& stack, Index layer);
Array first_layers(const Array& stack, Index count);

/// Gives a stage the parameters `iterations` and `stop_at`, and the last output `residuals`.
StageDeclaration iterative(StageDeclaration stage, Solver solver);

/// Declares the phases of a stage, if it is a solver. They keep a reference to `stage`, so it must
/// not be moved.
std::vector<StageDeclaration> declare_phases(const StageDeclaration& stage);

const StageDeclaration& phase_of(const StageDeclaration& solver, Phase phase);

/// Adds to a backend's stage kinds each solver whose phases are among them.
Names with_solvers(Names kinds);

/// Decides which phase of a solver comes next.
class SolverDriver {
 public:
  SolverDriver(const StageDeclaration& solver, const ArraySpec& input,
               const Parameters& parameters);

  /// Takes only growth from the first residual for divergence. A slab's residual is relative to
  /// that slab's data, which may be all but 0.
  void judge_by_growth() { by_growth_ = true; }

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] const StageDeclaration& stage() const { return phase_of(solver_, phase_); }

  /// The number of the current step, from 1. In the other phases, the number of steps taken.
  [[nodiscard]] Index iteration() const {
    return std::ssize(residuals_) + (phase_ == Phase::step ? 1 : 0);
  }

  [[nodiscard]] Parameters parameters() const;
  [[nodiscard]] double fraction() const;

  /// Stores the outputs of `start` or `step` in `values`, and moves to the next phase. `number`
  /// reads a scalar output. Throws InputError if the solver has diverged.
  template <class Value, class Number>
  void advance(std::map<std::string, Value>& values, std::vector<Value> outputs, Number number) {
    const std::vector<Port>& ports = stage().outputs;
    std::size_t count = outputs.size();
    if (phase_ == Phase::step) {
      take_residual(number(outputs.at(--count)));
    } else {
      phase_ = Phase::step;
    }
    for (std::size_t i = 0; i < count; ++i) values[ports[i].name] = outputs[i];
  }

  /// Returns text such as "iteration 12, residual 0.0031".
  [[nodiscard]] std::string status() const;

  /// Makes the output `residuals`, with NaN for the iterations that were not needed.
  [[nodiscard]] Array residuals(const ArraySpec& spec) const;

  [[nodiscard]] bool converged() const;

 private:
  void take_residual(double residual);

  const StageDeclaration& solver_;
  Parameters parameters_;
  double stop_at_;
  bool by_growth_ = false;
  Phase phase_ = Phase::start;
  std::vector<double> residuals_;
};

/// Whether the call is for run_solver: that of a whole solver, or of many steps.
inline bool is_made_of_phases(const Call& call) {
  return call.stage && (call.stage->solver || call.stage->steps_of);
}

/// A step that is under way, with a function that waits for its residual.
struct QueuedStep {
  CallResult result;
  std::function<double()> residual;
};
using StepQueue = std::function<QueuedStep(const Call&, const Handles&, const Monitor&)>;

/// Runs such a call on the backend, a phase at a time. With a `queue`, quick steps of a small state
/// are begun before the residual of the one before is known, and dropped if that has converged.
CallResult run_solver(Backend& backend, const Call& call, Handles values, const Monitor& monitor,
                      const StepQueue& queue = {});

/// The number of iterations that were run, given a solver's output `residuals`.
Index iterations_in(const Array& residuals);

/// Returns text such as "17 iterations, residual 8.1e-08".
std::string describe_residuals(const Array& residuals);

}  // namespace lockstep
