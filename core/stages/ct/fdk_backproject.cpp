#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

StageDeclaration fdk_backproject() {
  return {
      .name = "fdk_backproject",
      .summary =
          "Projects filtered views back along a fan, a cone or a parallel beam, onto any grid.",
      .definition =
          "Each voxel sums, over the views, the value where its ray meets the detector,\n"
          "interpolated bilinearly and multiplied by\n"
          "  (source_distance / the voxel's depth from the source)^2.\n"
          "With a curved detector, the depth is the distance within the source's plane.\n"
          "A parallel beam has no such weight. What lies beyond the detector, and values\n"
          "that are not finite, count as 0.",
      .citations = {"Feldkamp, Davis and Kress (1984), J. Opt. Soc. Am. A 1, 612"},
      .inputs = {{"input", "A scan from `fdk_filter`, or from `fbp_filter` for a parallel beam."}},
      .outputs = {{"output", "A volume, (z, y, x)."}},
      .parameters = placing_parameters(true),
      .counters = {not_finite()},
      .comparison = {.interpolated_axes = 2},
      .float32_on_gpu = true,
      .example = back_projection_example,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        Derivation derived = derive_back_projection(inputs, parameters);
        if (derived.splits.empty())
          derived.band =
              std::bind_front(band_of, inputs.at("input"), derived.outputs[0], parameters);
        return derived;
      }};
}

}  // namespace lockstep::ct
