#include "core/array/regrid.hpp"
#include "core/stages/mri/stages.hpp"

namespace lockstep::mri {

StageDeclaration combine_maps() {
  return {.name = "combine_maps",
          .summary = "Makes one image of those of several sets of maps.",
          .definition =
              "Along the axis `map`, the root sum of squares, with the phase of the first set "
              "(Uecker et al., Magn.\n"
              "Reson. Med. 71, 990, 2014). With one set the images pass unchanged.",
          .inputs = {{"input", "From a reconstruction."}},
          .outputs = {{"output", "The complex images."}},
          .elements = Elements::complex,
          .float32_on_gpu = true,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec spec = inputs.at("input").as(complex_of(inputs.at("input").dtype));
            const auto axis = spec.find_axis("map");
            return Derivation{.outputs = {axis ? without_axis(spec, *axis) : spec},
                              .scratch = {.shared = 8 * spec.size()}};
          }};
}

}  // namespace lockstep::mri
