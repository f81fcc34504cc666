#include <fmt/format.h>

#include "core/stages/ct/iterative.hpp"
#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

StageDeclaration osem() {
  return iterative_reconstruction(
      {.name = "osem",
       .summary = "Reconstructs by expectation maximisation, with no negative values. With one "
                  "subset it is MLEM.",
       .definition = fmt::format(
           "x starts at sum b / sum A 1. For each subset of the views, in the order of\n"
           "`sart`, x grows by x A'(b / A x - 1) / A'1 and is clamped to the bounds.\n"
           "Negative values of b and x count as 0, and the ratio b / A x counts as at most\n"
           "{:g}.",
           greatest_ratio),
       .citations = {"Hudson and Larkin (1994), IEEE Trans. Med. Imaging 13, 601",
                     "Shepp and Vardi (1982), IEEE Trans. Med. Imaging 1, 113"},
       .parameters = {subsets()},
       .example = subsets_example},
      row_action_solver(10));
}

}  // namespace lockstep::ct
