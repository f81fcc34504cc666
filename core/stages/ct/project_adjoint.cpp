#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

StageDeclaration project_adjoint() {
  return {.name = "project_adjoint",
          .summary = "Applies the exact transpose of project.",
          .definition =
              "Each voxel is the sum of the rays' values, each times the weight that\n"
              "`project` gives that voxel in that ray. Values that are not finite count as 0.",
          .citations = {"Joseph (1982), IEEE Trans. Med. Imaging 1, 192"},
          .inputs = {{"input", "A scan with its geometry."}, vectors_port()},
          .outputs = {{"output", "A volume, (z, y, x)."}},
          .parameters = placing_parameters(true),
          .counters = {not_finite()},
          .comparison = {.interpolated_axes = 2},
          .float32_on_gpu = true,
          .example = back_projection_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation derived = derive_back_projection(inputs, parameters);
            derived.outputs[0].attributes.erase(attribute::unit);
            derived.scratch = adjoint_scratch(inputs.at("input"));
            return derived;
          }};
}

}  // namespace lockstep::ct
