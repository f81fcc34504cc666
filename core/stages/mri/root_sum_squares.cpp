#include "core/stages/declarations.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"

namespace lockstep::mri {
namespace {

StageExample root_sum_squares_example(Draw& draw) { return kspace_example(draw, {}); }

}  // namespace

StageDeclaration root_sum_squares() {
  return {.name = "root_sum_squares",
          .summary = "Combines the coils' images into one.",
          .definition = "out = the square root of the sum over the coils of |input|^2.",
          .citations =
              {"Roemer, Edelstein, Hayes, Souza and Mueller (1990), Magn. Reson. Med. 16, 192"},
          .inputs = {{"input", "Images with an axis coil."}},
          .outputs = {{"output", "The magnitude."}},
          .elements = Elements::complex,
          .float32_on_gpu = true,
          .example = root_sum_squares_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            layout_of(inputs.at("input"));
            return Derivation{.outputs = {image_spec_of(inputs.at("input")).as(DType::float32)}};
          }};
}

}  // namespace lockstep::mri
