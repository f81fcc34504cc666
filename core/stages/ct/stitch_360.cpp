#include <fmt/format.h>

#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_stitch(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  ArraySpec scan = scan_with_angles(inputs);
  const std::vector<double> angles = scan.attributes[attribute::angles];
  if (scan.attributes[attribute::geometry] == "fan" ||
      scan.attributes[attribute::geometry] == "cone")
    throw InputError("it is for a parallel beam; for others, fdk_filter has detector = \"offset\"");
  if (const SortedAngles sorted(angles); !sorted.is_closed())
    throw InputError(fmt::format("it takes a whole turn, but the views span {:.4g} degrees",
                                 sorted.span() / degree));
  Numbers kept;
  for (const Index view : first_half_turn(angles)) kept.push_back(angles[view]);
  scan.attributes.set(attribute::angles, kept);
  scan.axes[0].size = std::ssize(scan.attributes[attribute::angles]);
  scan.axes[2].size *= 2;
  scan.attributes.erase(attribute::center);
  scan.attributes.erase(attribute::detector);
  scan.attributes.erase(attribute::views_before);
  return {.outputs = {scan}, .mixed_axes = {2}, .splits = {{"row", "row"}}};
}

StageExample stitch_360_example(Draw& draw) {
  const StageExample scan = parallel_example(draw, 360);
  return {scan.inputs,
          {{"center",
            static_cast<double>(scan.inputs.at("input").spec().extent(2)) * draw.real(0.1, 0.9)}}};
}

}  // namespace

StageDeclaration stitch_360() {
  return {.name = "stitch_360",
          .summary = "Joins opposite views of a parallel scan whose axis is near one edge.",
          .definition =
              "Each view of the first half turn gets twice the columns, with the axis in\n"
              "their middle. At the distance u from the axis, it is the weighted mean of that\n"
              "view at center + u and of the view half a turn later at center - u, both\n"
              "interpolated linearly. A sample's weight is one more than its distance to the\n"
              "nearer end column, or 0 beyond that; if both weights are 0, so is the value.\n"
              "Values that are not finite count as 0.",
          .inputs = {{"input", "Line integrals over a whole turn, (angle, row, column)."}},
          .outputs = {{"output", "A scan over half a turn."}},
          .parameters = {center_parameter()},
          .comparison = {.interpolated_axes = 1},
          .float32_on_gpu = true,
          .example = stitch_360_example,
          .derive = derive_stitch};
}

}  // namespace lockstep::ct
