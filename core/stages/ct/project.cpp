#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

namespace lockstep::ct {
namespace {

ArraySpec scan_to_make(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& volume = inputs.at("input");
  if (inputs.contains("scan")) {
    const InputSpecs like{{"input", inputs.at("scan")}};
    return with_beam(inputs.contains("vectors") ? scan_of(like) : scan_with_angles(like),
                     parameters);
  }
  const auto count = [&](const char* name, Index otherwise) {
    return parameters.has(name) ? parameters.integer(name) : otherwise;
  };
  const bool divergent = parameters.has("beam") && parameters.choice("beam") != "parallel";
  const Index views = count(
      "views", inputs.contains("vectors") ? inputs.at("vectors").size() / 12 : volume.extent(2));
  ArraySpec scan = scan_spec(even_angles(views, divergent ? 360 : 180),
                             count("rows", volume.extent(0)), count("columns", volume.extent(2)));
  if (!divergent) {
    scan.attributes.set(attribute::geometry, "parallel");
    scan.axes[1].spacing = volume.axes[0].spacing;
    scan.axes[2].spacing = volume.axes[2].spacing;
  }
  return with_beam(scan, parameters);
}

Derivation derive_project(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& volume = inputs.at("input");
  if (volume.rank() != 3 || volume.find_axis("angle"))
    throw InputError("it takes a volume, (z, y, x), but its input is " + describe(volume) +
                     "; reshape gives an image a third axis");
  ArraySpec scan = scan_to_make(inputs, parameters);
  const std::string& made_by = volume.attributes[attribute::geometry];
  if ((made_by == "fan" || made_by == "cone") && scan.attributes[attribute::geometry].empty())
    throw InputError("the volume is from a " + made_by +
                     " scan, but its scan has no geometry; wire the stage that gives it one");
  scan.attributes.set(attribute::unit, "line integral");
  if (parameters.has("center")) scan.attributes.set(attribute::center, parameters.real("center"));
  if (!check_geometry(scan, volume, inputs, parameters))
    return {.outputs = {scan}, .mixed_axes = {0, 1, 2}};
  Derivation derived{.outputs = {scan}, .mixed_axes = {0, 2}};
  allow_for_fourier_pair(derived, scan, volume, inputs, parameters);
  return derived;
}

StageExample project_example(Draw& draw) {
  const ArraySpec scan = any_beam(draw, 40, 60);
  const ParameterValues parameters = with_any_projector(draw, scan, any_placing(draw, scan));
  return {
      {{"input", draw.array(volume_of({{"input", scan}}, {parameters}))}, {"scan", Array(scan)}},
      parameters};
}

}  // namespace

StageDeclaration project() {
  StageDeclaration stage{
      .name = "project",
      .summary = "Computes the line integrals through a volume, in any geometry.",
      .definition =
          "This is Joseph's projector. A ray steps from one plane of voxels to the next,\n"
          "along the axis that is closest to its direction. In each plane the volume is\n"
          "interpolated linearly, with 0 outside it, and the sum is multiplied by the\n"
          "length of a step. Values that are not finite count as 0.\n"
          "The Fourier projector gives the same without the frequencies that the detector\n"
          "cannot hold. It is the transpose of `fourier_backproject`, times the voxel's\n"
          "side, with the response sinc^2(f max(|cos|, |sin|)) at each view's angle.",
      .citations = {"Joseph (1982), IEEE Trans. Med. Imaging 1, 192"},
      .inputs =
          {{"input", "A volume, (z, y, x)."},
           {"scan",
            "A scan whose shape, angles and geometry the result gets. Without it, the views are "
            "evenly spaced over half a turn for a parallel beam, and otherwise over a whole turn.",
            true, Port::Role::given},
           vectors_port()},
      .outputs = {{"output", "Line integrals, (angle, row, column)."}},
      .parameters = {integer("views", "the volume's width", {1, 1e7},
                             "The number of views, if no scan is given."),
                     integer("rows", "the volume's slices", {1, 1e6},
                             "The number of detector rows, if no scan is given."),
                     integer("columns", "the volume's width", {1, 1e6},
                             "The number of detector columns, if no scan is given."),
                     projector_parameter(false)},
      .counters = {not_finite()},
      .comparison = {.interpolated_axes = 3},
      .float32_on_gpu = true,
      .example = project_example,
      .derive = derive_project};
  for (const auto& more : {placing_parameters(false), beam_parameters()})
    stage.parameters.insert(stage.parameters.end(), more.begin(), more.end());
  return stage;
}

}  // namespace lockstep::ct
