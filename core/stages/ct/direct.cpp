#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/ct/stages.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

namespace lockstep::ct {
namespace {

using namespace declare;

Derivation of_volume(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec volume = volume_of(inputs, parameters);
  if (!check_geometry(inputs.at("input"), volume, inputs, parameters))
    return {.outputs = {volume}, .mixed_axes = {0, 1, 2}};
  return {.outputs = {volume}, .mixed_axes = {1, 2}, .splits = {{"row", "z"}}};
}

Derivation derive_fdk_filter(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec scan = scan_with_angles(inputs);
  const Beam beam = beam_of(scan, parameters);
  if (!beam.divergent)
    throw InputError(
        "the scan is not known to be a fan or a cone; say so in a scan_geometry stage, or use "
        "fbp_filter");
  const SortedAngles orbit(scan.attributes[attribute::angles]);
  const auto last = static_cast<double>(scan.extent(2) - 1);
  const double near = std::min(beam.center, last - beam.center);
  const double needed = 180 + 2 * std::atan(near * beam.pixel / beam.detector) / degree;
  const double span = orbit.span() / degree;
  const bool offset = is_offset(scan, parameters);
  if (near < 0)
    throw InputError(fmt::format("the centre, {:g}, is off the detector (columns 0 to {:g})",
                                 beam.center, last));

  Names warnings;
  if (!orbit.is_closed() && span < needed) {
    warnings.push_back(
        fmt::format("the views span {:.4g} degrees, and this fan needs {:.4g}; expect streaks, and "
                    "values that are "
                    "too low. ct_tv does better on so few",
                    span, needed));
  }
  if (!offset && near < 0.3 * last)
    warnings.emplace_back(
        "the axis is far from the detector's middle; for a whole turn, set detector to offset");
  std::ranges::move(unless_logged(scan, "line_integrals"), std::back_inserter(warnings));
  scan.attributes.set(attribute::unit, "1/mm");
  scan.attributes.set(attribute::center, beam.center);
  if (offset) scan = widened(scan, parameters);
  return {.outputs = {scan}, .mixed_axes = {2}, .splits = {{"row", "row"}}, .warnings = warnings};
}

StageDeclaration fdk_filter() {
  StageDeclaration stage = declaration_of("fbp_filter");
  stage.name = "fdk_filter";
  stage.summary = "Weights and filters a fan or cone scan, for fdk_backproject.";
  stage.definition = fmt::format(
      "Multiply each value by the cosine of its ray to the detector's normal, and by its share\n"
      "s / (s + s') of that ray, where s' is that of the same ray the other way (Noo et al., "
      "2002).\n"
      "s is 1 on a whole turn. On less, it rises as sin^2 from half a mean step beyond either "
      "end,\n"
      "over {:g} radians or a quarter of the span. With an offset detector it rises as sin^2 from "
      "the\n"
      "nearer edge to its mirror image, and zeros on that side double the columns. Then filter "
      "each\n"
      "line as fbp_filter does, with the pixel's size at the axis. A view's weight is half the "
      "gaps to\n"
      "its neighbours around the circle, and a gap that is a missing wedge counts as a mean step.",
      longest_taper);
  stage.inputs[0].help = "Line integrals with their geometry.";
  stage.outputs[0].help = "A scan whose fdk_backproject is attenuation per mm.";

  stage.derive = derive_fdk_filter;
  return stage;
}

StageDeclaration fdk_backproject() {
  return {
      .name = "fdk_backproject",
      .summary =
          "Smears filtered views back along a fan or a cone; or a parallel beam, onto any grid.",
      .definition =
          "Each voxel sums, over the views, the value where its ray meets the detector, "
          "interpolated\n"
          "bilinearly, times (source_distance / its depth from the source)^2 (Feldkamp, Davis and "
          "Kress,\n"
          "1984). A parallel beam has no such weight. What lies beyond the detector, and values "
          "that are\n"
          "not finite, count as 0.",
      .inputs = {{"input", "From fdk_filter, or for a parallel beam fbp_filter."}},
      .outputs = {{"output", "A volume, (z, y, x)."}},
      .parameters = placing_parameters(true),
      .counters = {not_finite()},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        Derivation derived = of_volume(inputs, parameters);
        if (derived.splits.empty())
          derived.band =
              std::bind_front(band_of, inputs.at("input"), derived.outputs[0], parameters);
        return derived;
      }};
}

StageDeclaration fourier_backproject() {
  StageDeclaration stage = declaration_of("backproject");
  stage.name = "fourier_backproject";
  stage.summary = "Does what backproject does, through the Fourier slice theorem.";
  stage.definition = fmt::format(
      "Pad each line with zeros to fbp_filter's length L for the wider of detector and image. Its "
      "DFT,\n"
      "up to the frequency L/2 - 4 and times sinc^2(f), which linear interpolation has too, is a "
      "line\n"
      "of the image's spectrum. Spread those onto an L x L grid with the kernel\n"
      "exp({1:g} (sqrt(1 - (t/{0:g})^2) - 1)) - exp(-{1:g}) along each axis, transform back, and "
      "divide by the\n"
      "kernel's transform. Values that are not finite count as 0.",
      gridding_reach, gridding_beta);
  stage.inputs[0].help = "A parallel scan from fbp_filter.";
  stage.comparison.transform = true;
  stage.derive = [plain = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    Derivation derived = plain(inputs, parameters);
    const double center = derived.outputs[0].attributes[attribute::center].value_or(0);
    if (center < 0 || center > static_cast<double>(inputs.at("input").extent(2) - 1))
      throw InputError(derived.warnings.front());
    // A thread takes a row: its views' spectra, and a grid of twice the slice's side.
    const ArraySpec& scan = inputs.at("input");
    const Index length = padded_length(std::max(scan.extent(2), derived.outputs[0].extent(2)));
    derived.scratch = {.shared = 4 * scan.size(),
                       .per_thread = 4 * length * (2 * scan.extent(0) + 3 * length + 100),
                       .most_threads = scan.extent(1)};
    return derived;
  };
  return stage;
}

constexpr const char* joseph =
    "A ray steps from plane to plane of voxels along the axis that it most runs along. In each it\n"
    "interpolates linearly, with 0 outside the volume, and the sum is multiplied by the length of "
    "a\n"
    "step (Joseph, 1982). Values that are not finite count as 0.";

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
  return {.outputs = {scan}, .mixed_axes = {0, 2}};
}

StageDeclaration project() {
  StageDeclaration stage{
      .name = "project",
      .summary = "Computes the line integrals through a volume, in any geometry.",
      .definition = joseph,
      .inputs = {{"input", "A volume, (z, y, x)."},
                 {"scan",
                  "One whose shape, angles and geometry the result gets. Without it, the views are "
                  "even, over half a turn if parallel and otherwise a whole one.",
                  true, Port::Role::given},
                 vectors_port()},
      .outputs = {{"output", "Line integrals, (angle, row, column)."}},
      .parameters = {integer("views", "the volume's width", {1, 1e7}, "Without a scan."),
                     integer("rows", "the volume's slices", {1, 1e6}, "Likewise."),
                     integer("columns", "the volume's width", {1, 1e6}, "Likewise.")},
      .counters = {not_finite()},
      .derive = derive_project};
  for (const auto& more : {placing_parameters(false), beam_parameters()})
    stage.parameters.insert(stage.parameters.end(), more.begin(), more.end());
  return stage;
}

StageDeclaration project_adjoint() {
  return {.name = "project_adjoint",
          .summary = "Applies the exact transpose of project.",
          .definition =
              std::string(
                  "Each voxel sums the rays, with the weights that project gives it in them.\n") +
              joseph,
          .inputs = {{"input", "A scan with its geometry."}, vectors_port()},
          .outputs = {{"output", "A volume, (z, y, x)."}},
          .parameters = placing_parameters(true),
          .counters = {not_finite()},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation derived = of_volume(inputs, parameters);
            derived.outputs[0].attributes.erase(attribute::unit);
            derived.scratch = adjoint_scratch(inputs.at("input"));
            return derived;
          }};
}

}  // namespace

bool is_offset(const ArraySpec& scan, const Parameters& parameters) {
  const std::string detector = parameters.choice("detector");
  if (detector != "automatic") return detector == "offset";
  return scan.attributes[attribute::detector] == "offset" &&
         SortedAngles(scan.attributes[attribute::angles]).is_closed();
}

Index columns_before(const ArraySpec& scan, const Parameters& parameters) {
  const bool left = 2 * beam_of(scan, parameters).center < static_cast<double>(scan.extent(2) - 1);
  return is_offset(scan, parameters) && left ? scan.extent(2) : 0;
}

ArraySpec widened(ArraySpec scan, const Parameters& parameters) {
  if (const SortedAngles orbit(scan.attributes[attribute::angles]); !orbit.is_closed())
    throw InputError(
        fmt::format("an offset detector needs a whole turn, but the views span {:.4g} degrees",
                    orbit.span() / degree));
  scan.attributes.set(attribute::center, beam_of(scan, parameters).center +
                                             static_cast<double>(columns_before(scan, parameters)));
  scan.attributes.erase(attribute::detector);
  scan.axes[2].size *= 2;
  return scan;
}

std::vector<StageDeclaration> direct_stages() {
  std::vector all = family("projecting", {fdk_filter(), fdk_backproject(), fourier_backproject(),
                                          project(), project_adjoint()});
  for (StageDeclaration& stage : all) stage.float32_on_gpu = true;
  return all;
}

}  // namespace lockstep::ct
