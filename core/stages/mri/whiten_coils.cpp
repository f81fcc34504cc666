#include "core/stages/declarations.hpp"
#include "core/stages/mri/coil_mixing.hpp"
#include "core/stages/mri/kspace.hpp"

namespace lockstep::mri {
namespace {

StageExample whiten_coils_example(Draw& draw) {
  StageExample example = kspace_example(draw, {});
  const Axis coils = example.inputs.at("input").spec().axes[1];
  if (draw.integer(0, 9) < 9)
    example.inputs["noise"] =
        draw.plain({DType::complex64, {{"line", draw.size(4)}, coils, {"x", draw.size(200)}}, {}},
                   -draw.scale(), 2 * draw.scale());
  return example;
}

}  // namespace

StageDeclaration whiten_coils() {
  return {
      .name = "whiten_coils",
      .summary = "Combines the coils so that their noise is equal and uncorrelated.",
      .definition =
          "C is the mean of n n' over the M samples n of the noise, scaled so that its\n"
          "diagonal has the mean 1. (coils / M)^2 + 10^-9 is added to that diagonal, which\n"
          "tempers a short noise scan. With Cholesky's C = L L', each vector of coils is\n"
          "multiplied by the inverse of L. With no noise, or only zeros, nothing changes.\n"
          "Maps that a later stage reads beside the result are combined in the same way.",
      .citations = {"Pruessmann, Weiger, Boernert and Boesiger (2001), Magn. Reson. Med. 46, 638"},
      .inputs = {{"input", "K-space, images or maps with an axis coil."},
                 {"noise", "A scan of the same coils with no signal.", true}},
      .outputs = {{"output", "The same, of the combined coils."}},
      .elements = Elements::complex,
      .float32_on_gpu = true,
      .example = whiten_coils_example,
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        const ArraySpec& spec = inputs.at("input");
        const Index coils = coil_lines(spec).length;
        Index noise = 0;
        if (inputs.contains("noise")) {
          noise_lines(inputs.at("noise"), coils);
          noise = 8 * inputs.at("noise").size() + 16 * spec.size() + 64 * coils * coils;
        }
        return Derivation{.outputs = {spec.as(complex_of(spec.dtype))},
                          .mixed_axes = {spec.find_axis("coil").value_or(0)},
                          .scratch = {.shared = noise + 8 * spec.size()}};
      }};
}

}  // namespace lockstep::mri
