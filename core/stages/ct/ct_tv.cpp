#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/iterative.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/streamed_solvers.hpp"
#include "core/stages/ct/surveys.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_ct_tv(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation derived = derive_iterative(inputs, parameters);
  derived.streaming = streamed_tv(inputs, parameters, derived);
  const std::optional<Split> split = split_by_rows(inputs, parameters);
  if (!split || !is_planar(derived)) return derived;
  if (parameters.has("step_size") && parameters.has("data_scale")) {
    derived.splits = {*split};
  } else {
    derived.survey = tv_survey(inputs, parameters, derived.scratch);
  }
  return derived;
}

}  // namespace

StageDeclaration ct_tv() {
  constexpr auto auxiliary = Port::Role::auxiliary;
  return iterative_reconstruction(
      {.name = "ct_tv",
       .summary = "Reconstructs with little total variation, for few views, a missing wedge or "
                  "much noise.",
       .definition = fmt::format(
           "FISTA minimises ||A x - b||^2 / 2 + weight data_scale TV(x) from x = 0, in\n"
           "steps of step_size. Each step takes {} steps of `tv_denoise`, without\n"
           "momentum and from the last dual field, and then clamps x to the bounds. TV is\n"
           "the total variation of each slice if each row sees only its own slice, and\n"
           "otherwise that of the volume.",
           variation_steps),
       .citations = {"Beck and Teboulle (2009), SIAM J. Imaging Sci. 2, 183",
                     "Beck and Teboulle (2009), IEEE Trans. Image Process. 18, 2419"},
       .parameters =
           {real("weight", 2e-4, {0, 1e3},
                 "The weight of the total variation, relative to the data. A larger one "
                 "gives flatter regions."),
            real("step_size", "1 / max(A'A 1)", {.least = 0},
                 "The factor of the gradient in each step. One above the default may diverge."),
            real("data_scale", "max|A'b|", {.least = 0},
                 "What the weight is relative to. Scans that are given the same one are smoothed "
                 "alike."),
            projector_parameter(true)},
       .example = any_projector_example,
       .derive = derive_ct_tv},
      {.moving = {{"solution"}, port("ahead", auxiliary), port("dual", auxiliary)},
       .fixed = {port("pace", Port::Role::given), port("amount", Port::Role::given)},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             const Derivation derived = derive_iterative(inputs, parameters);
             const ArraySpec volume = solved_volume(inputs, parameters);
             ArraySpec field{.axes = volume.axes};
             field.axes.insert(field.axes.begin(), {"part", std::ssize(derived.mixed_axes)});
             return std::vector{volume, volume, field, scalar(DType::float64),
                                scalar(DType::float64)};
           },
       .residual = "||A x - b|| / ||b|| where the step begins",
       .iterations = 200});
}

}  // namespace lockstep::ct
