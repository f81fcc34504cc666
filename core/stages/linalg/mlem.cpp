#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/systems.hpp"

namespace lockstep::linalg {
namespace {

StageExample mlem_example(Draw& draw) { return system_example(draw, {}, true); }

}  // namespace

void refuse_negative() {
  throw InputError(
      "its matrix or its rhs has a negative entry, which counts cannot have; cgls takes those");
}

StageDeclaration mlem() {
  return iterative(
      solving({.name = "mlem",
               .summary = "Fits counts by maximum likelihood, with no negative values.",
               .definition =
                   "x starts at sum b / sum A, and a step multiplies it by A'(b / A x) / A'1. A\n"
                   "quotient whose divisor is 0 counts as 0. Neither A nor b may have a negative\n"
                   "entry.",
               .citations = {"Shepp and Vardi (1982), IEEE Trans. Med. Imaging 1, 113"},
               .example = mlem_example}),
      {.moving = {{"solution"}},
       .fixed = {{"sensitivity"}},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             return std::vector(2, spaces_of(inputs, parameters).first);
           },
       .residual = "||A x - b|| / ||b|| as the step begins",
       .iterations = 50});
}

}  // namespace lockstep::linalg
