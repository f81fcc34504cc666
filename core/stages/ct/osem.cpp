#include <fmt/format.h>

#include "core/stages/ct/iterative.hpp"
#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/ct/streamed_solvers.hpp"
#include "core/stages/ct/surveys.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_osem(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation derived = derive_iterative(inputs, parameters);
  derived.streaming = streamed_osem(inputs, parameters, derived);
  const std::optional<Split> split = split_by_rows(inputs, parameters);
  if (!split || !is_planar(derived)) return derived;
  if (parameters.has("level") || inputs.contains("start")) {
    derived.splits = {*split};
  } else {
    derived.survey = osem_survey(inputs, parameters, derived.scratch);
  }
  return derived;
}

}  // namespace

StageDeclaration osem() {
  return iterative_reconstruction(
      {.name = "osem",
       .summary = "Reconstructs by expectation maximisation, with no negative values. With one "
                  "subset it is MLEM.",
       .definition = fmt::format(
           "x starts at level. For each subset of the views, in the order of\n"
           "`sart`, x grows by x A'(b / A x - 1) / A'1 and is clamped to the bounds.\n"
           "Negative values of b and x count as 0, and the ratio b / A x counts as at most\n"
           "{:g}.",
           greatest_ratio),
       .citations = {"Hudson and Larkin (1994), IEEE Trans. Med. Imaging 13, 601",
                     "Shepp and Vardi (1982), IEEE Trans. Med. Imaging 1, 113"},
       .parameters = {subsets(),
                      real("level", "sum b / sum A 1", {.least = 0},
                           "The value that every voxel starts at, if there is no start.")},
       .example = subsets_example,
       .derive = derive_osem},
      row_action_solver(10));
}

}  // namespace lockstep::ct
