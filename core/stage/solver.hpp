#pragma once

#include <string>
#include <vector>

#include "core/stage/backend.hpp"

// An iterative stage is three stages that the catalog does not list. KIND.start makes the state
// from the inputs, KIND.step gives the moving state anew and a residual, and KIND.finish makes the
// outputs. Backends implement only those.
namespace lockstep {

enum class Phase { start, step, finish };

/// Gives a stage the parameters `iterations` and `stop_at`, and the last output `residuals`.
StageDeclaration iterative(StageDeclaration stage, Solver solver);

/// The phases of a stage, if it is a solver. They refer to it, so it must stay where it is.
std::vector<StageDeclaration> declare_phases(const StageDeclaration& stage);

const StageDeclaration& phase_of(const StageDeclaration& solver, Phase phase);

/// The kinds that a backend runs, given those that it implements.
Names with_solvers(Names kinds);

/// Decides which phase of a solver comes next.
class SolverDriver {
 public:
  SolverDriver(const StageDeclaration& solver, const ArraySpec& input,
               const Parameters& parameters);

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] const StageDeclaration& stage() const { return phase_of(solver_, phase_); }

  /// From 1 in a step; otherwise how many steps have been taken.
  [[nodiscard]] Index iteration() const {
    return std::ssize(residuals_) + (phase_ == Phase::step ? 1 : 0);
  }

  [[nodiscard]] Parameters parameters() const;
  [[nodiscard]] double fraction() const;

  /// Takes in what `start` or `step` gave. `number` reads a scalar. Throws InputError if the solver
  /// has blown up.
  template <class Value, class Number>
  void advance(std::map<std::string, Value>& values, std::vector<Value> outputs, Number number) {
    const std::vector<Port>& ports = stage().outputs;
    if (phase_ == Phase::step) {
      take_residual(number(outputs.back()));
      outputs.pop_back();
    } else {
      phase_ = Phase::step;
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) values[ports[i].name] = outputs[i];
  }

  /// "iteration 12, residual 0.0031"
  [[nodiscard]] std::string status() const;

  /// The output `residuals`, in the given type.
  [[nodiscard]] Array residuals(const ArraySpec& spec) const;

  [[nodiscard]] bool converged() const;

 private:
  void take_residual(double residual);

  const StageDeclaration& solver_;
  Parameters parameters_;
  double stop_at_;
  Phase phase_ = Phase::start;
  std::vector<double> residuals_;
};

/// Runs a solver's phases on the backend that was asked to run it.
CallResult run_solver(Backend& backend, const Call& call, Handles values, const Monitor& monitor);

/// How many iterations an output `residuals` holds.
Index iterations_in(const Array& residuals);

/// "17 iterations, residual 8.1e-08"
std::string describe_residuals(const Array& residuals);

}  // namespace lockstep
