#include <utility>

#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/iterative.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/streamed_solvers.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"

namespace lockstep::ct {
namespace {

/// Every step length is a sum over all slices, so it has no splits.
Derivation derive_ct_cgls(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation derived = derive_iterative(inputs, parameters);
  derived.streaming = streamed_cgls(inputs, parameters, derived);
  return derived;
}

}  // namespace

StageDeclaration ct_cgls() {
  Solver solver =
      linalg::conjugate_gradients([](const InputSpecs& inputs, const Parameters& parameters) {
        return std::pair(solved_volume(inputs, parameters), inputs.at("input").as(DType::float32));
      });
  solver.iterations = 20;
  return iterative_reconstruction(
      {.name = "ct_cgls",
       .summary = "Reconstructs by conjugate gradients, the fastest way to a least-squares fit.",
       .definition =
           "The steps of `cgls` minimise ||A x - b||^2 + damping^2 ||x - start||^2. They\n"
           "cannot obey bounds, so only the start and the result are clamped. Noise grows\n"
           "with the number of iterations.",
       .citations = {"Hestenes and Stiefel (1952), J. Res. Natl. Bur. Stand. 49, 409"},
       .parameters = {real("damping", 0.0, {0, 1e15}, "The weight of Tikhonov regularisation."),
                      projector_parameter(true)},
       .example = any_projector_example,
       .derive = derive_ct_cgls},
      solver);
}

}  // namespace lockstep::ct
