#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample project_adjoint_example(Draw& draw) {
  return with_any_projector(draw, back_projection_example(draw));
}

}  // namespace

StageDeclaration project_adjoint() {
  std::vector<ParameterDeclaration> all = placing_parameters(true);
  all.push_back(projector_parameter(false));
  return {.name = "project_adjoint",
          .summary = "Applies the exact transpose of project.",
          .definition =
              "Each voxel is the sum of the rays' values, each times the weight that\n"
              "`project` gives that voxel in that ray. Values that are not finite count as 0.",
          .citations = {"Joseph (1982), IEEE Trans. Med. Imaging 1, 192"},
          .inputs = {{"input", "A scan with its geometry."}, vectors_port()},
          .outputs = {{"output", "A volume, (z, y, x)."}},
          .parameters = all,
          .counters = {not_finite()},
          .comparison = {.interpolated_axes = 2},
          .float32_on_gpu = true,
          .example = project_adjoint_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation derived = derive_back_projection(inputs, parameters);
            derived.outputs[0].attributes.erase(attribute::unit);
            derived.scratch = adjoint_scratch(inputs.at("input"));
            allow_for_fourier_pair(derived, inputs.at("input"), derived.outputs[0], inputs,
                                   parameters);
            return derived;
          }};
}

}  // namespace lockstep::ct
