#include <utility>

#include <fmt/format.h>

#include "core/stage/backend.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/reconstruction.hpp"

namespace lockstep::mri {
namespace {

StageExample encode_example(Draw& draw) {
  Arrays inputs = reconstruction_example(draw, {}).inputs;
  const Array images = draw.array(solution_of(specs_of(inputs)));
  inputs["kspace"] = std::exchange(inputs["input"], images);
  return {inputs, {}};
}

}  // namespace

StageDeclaration encode() {
  StageDeclaration stage = reconstructing(
      {.name = "encode",
       .summary = "Gives the k-space that coils would measure of an image.",
       .definition = "The output is A x, where x is the input and b is `kspace`.",
       .citations =
           {"Pruessmann, Weiger, Scheidegger and Boesiger (1999), Magn. Reson. Med. 42, 952"},
       .example = encode_example});
  stage.inputs[0].help = "The image of each frame, and of each set of maps.";
  stage.inputs.insert(
      stage.inputs.begin() + 1,
      {"kspace", "K-space of the result's shape, which is 0 where nothing is measured."});
  stage.outputs[0].help = "K-space.";
  stage.comparison.spectrum = true;
  stage.derive = [adjoint = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    const ArraySpec& kspace = inputs.at("kspace");
    Derivation derived = adjoint(inputs, parameters);
    if (const ArraySpec& images = derived.outputs[0];
        inputs.at("input").shape() != images.shape()) {
      throw InputError(fmt::format("for its k-space, {}, the images must be {}, but they are {}",
                                   describe(kspace), describe_position(images, images.shape()),
                                   describe(inputs.at("input"))));
    }
    derived.outputs = {kspace.as(complex_of(kspace.dtype))};
    derived.mixed_axes = last_axes(kspace, kspace.rank());
    return derived;
  };
  return stage;
}

}  // namespace lockstep::mri
