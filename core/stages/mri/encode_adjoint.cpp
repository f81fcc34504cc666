#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/reconstruction.hpp"

namespace lockstep::mri {
namespace {

StageExample encode_adjoint_example(Draw& draw) {
  Arrays inputs = reconstruction_example(draw, {}).inputs;
  inputs["kspace"] = inputs["input"];
  inputs["input"] = draw.array(inputs["kspace"].spec());
  return {inputs, {}};
}

}  // namespace

StageDeclaration encode_adjoint() {
  StageDeclaration stage = reconstructing(
      {.name = "encode_adjoint",
       .summary = "Applies the exact adjoint of encode, which combines the coils by their maps.",
       .definition = "The output is A' y, where y is the input and b is `kspace`, or else y.",
       .citations =
           {"Pruessmann, Weiger, Scheidegger and Boesiger (1999), Magn. Reson. Med. 42, 952"},
       .example = encode_adjoint_example});
  stage.inputs.push_back(
      {"kspace", "K-space of the input's shape, which is 0 where the input is to be ignored.",
       true});
  stage.derive = [plain = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    if (const ArraySpec& pattern = kspace_of(inputs);
        pattern.shape() != inputs.at("input").shape()) {
      throw InputError(fmt::format("its kspace, {}, must have the shape of its input, {}",
                                   describe(pattern), describe(inputs.at("input"))));
    }
    return plain(inputs, parameters);
  };
  return stage;
}

}  // namespace lockstep::mri
