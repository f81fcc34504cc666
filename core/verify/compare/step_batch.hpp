// A solver whose steps are quicker than a message to its worker is checked many steps at a time.

#pragma once

#include "core/stage/solver.hpp"
#include "core/verify/compare/side.hpp"

namespace lockstep {

/// Consecutive steps of a solver, as one side took them.
struct StepBatch {
  StageCase work;  ///< KIND.steps, with the state that each step started from.
  std::vector<Array> outputs;
  Index first = 0;  ///< The number of the first step.
  Index count = 0;
  bool sound = true;  ///< No step wrote where it must not, or blew up.

  [[nodiscard]] std::vector<Array> outputs_of(Index step) const;
};

/// Takes the next steps on `side`, up to the one at which the solver stops. There is no batch in a
/// solver's first steps, if its state is large, or if the side's build has no such phase.
std::optional<StepBatch> take_steps(const StageDeclaration& solver, const Arrays& values,
                                    SolverDriver driver, Side& side, const Monitor& monitor);

}  // namespace lockstep
