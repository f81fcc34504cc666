#include <utility>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/reconstruction.hpp"

namespace lockstep::mri {
namespace {

StageExample sense_example(Draw& draw) { return solver_example(draw, {}); }

}  // namespace

StageDeclaration sense() {
  Solver solver = linalg::conjugate_gradients([](const InputSpecs& inputs, const Parameters&) {
    const ArraySpec& spec = inputs.at("input");
    const ArraySpec solution = solution_of(inputs);
    return std::pair(solution,
                     inputs.contains("toeplitz") ? solution : spec.as(complex_of(spec.dtype)));
  });
  solver.iterations = 200;
  solver.stop_at = 1e-4;
  return iterative(
      on_any_trajectory(reconstructing(
          {.name = "sense",
           .summary = "Unfolds undersampled k-space by conjugate gradients (CG-SENSE).",
           .definition =
               "The steps of `cgls` minimise ||A x - b||^2 + weight g ||x||^2, where g is the\n"
               "greatest sum of the maps' squared magnitudes at any pixel, times the mean of\n"
               "`toeplitz` if that is given.",
           .citations =
               {"Pruessmann, Weiger, Boernert and Boesiger (2001), Magn. Reson. Med. 46, 638"},
           .parameters = {real("weight", 0.01, {0, 1e6},
                               "The weight of Tikhonov regularisation. A larger one gives less "
                               "noise and less sharpness.")},
           .example = sense_example})),
      solver);
}

}  // namespace lockstep::mri
