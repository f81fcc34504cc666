#include "core/stages/ct/iterative.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

StageDeclaration sart() {
  return iterative_reconstruction(
      {.name = "sart",
       .summary = "Reconstructs by ordered subsets of the views, in fewer steps than sirt.",
       .definition =
           "A step applies the update of `sirt` to each subset of the views in turn, in an\n"
           "order that keeps consecutive subsets far apart.",
       .citations =
           {"Andersen and Kak (1984), Simultaneous algebraic reconstruction technique (SART)"},
       .parameters = {subsets(), relaxation()},
       .example = subsets_example,
       .derive = derive_by_rows},
      row_action_solver(10));
}

}  // namespace lockstep::ct
