#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/iterative.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

StageDeclaration sirt() {
  return iterative_reconstruction(
      {.name = "sirt",
       .summary = "Reconstructs by the simultaneous iterative technique: slow, smooth and steady.",
       .definition = fmt::format(
           "x starts at 0. A step adds relaxation A'((b - A x) / A 1) / A'1 to x, and\n"
           "clamps x to the bounds. Each divisor counts as at least {:g} of a voxel's\n"
           "side. With the Fourier projector, that is multiplied by the slice's width for\n"
           "A 1, and by the number of views for A'1.",
           least_weight),
       .citations = {"Gilbert (1972), J. Theor. Biol. 36, 105"},
       .parameters = {relaxation(), projector_parameter(true)},
       .example = any_projector_example,
       .derive = derive_by_rows},
      row_action_solver(100));
}

}  // namespace lockstep::ct
