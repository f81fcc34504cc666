#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_fdk_filter(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec scan = scan_with_angles(inputs);
  const Beam beam = beam_of(scan, parameters);
  if (!beam.divergent)
    throw InputError(
        "the scan is not known to be a fan or a cone; say so in a scan_geometry stage, or use "
        "fbp_filter");
  const SortedAngles sorted(scan.attributes[attribute::angles]);
  const auto last = static_cast<double>(scan.extent(2) - 1);
  const double near = std::min(beam.center, last - beam.center);
  const double needed = 180 + 2 * beam.fan_angle(near * beam.pixel / beam.detector) / degree;
  const double span = sorted.span() / degree;
  const bool offset = is_offset(scan, parameters);
  require_on_detector(scan, beam.center);

  Names warnings;
  if (!sorted.is_closed() && span < needed) {
    warnings.push_back(
        fmt::format("the views span {:.4g} degrees, and this fan needs {:.4g}; expect streaks, and "
                    "values that are too low. ct_tv does better on so few",
                    span, needed));
  }
  if (!offset && near < 0.3 * last)
    warnings.emplace_back(
        "the axis is far from the detector's middle; for a whole turn, set detector to offset");
  std::ranges::move(unless_logged(scan, "line_integrals"), std::back_inserter(warnings));
  scan.attributes.set(attribute::unit, "1/mm");
  scan.attributes.set(attribute::center, beam.center);
  if (offset) scan = widened(scan, parameters);
  return {.outputs = {scan},
          .mixed_axes = {2},
          .splits = {{"row", "row"}},
          .warnings = warnings,
          .scratch = {.shared = 48 * scan.extent(2)}};  // Each column has three weights.
}

StageExample fdk_filter_example(Draw& draw) {
  const bool offset = draw.integer(0, 2) == 0;
  const Index views = 4 + draw.size(40);
  const ArraySpec scan =
      beam_scan(draw, {"fan", "cone"}, views, 4 + draw.size(150), offset ? 360 : 0);
  return {
      {{"input", draw.array(scan)}},
      {{"detector", offset ? "offset" : "centred"},
       {"center", static_cast<double>(scan.extent(2) - 1) * (offset ? draw.real(0.1, 0.9) : 0.5)}}};
}

}  // namespace

StageDeclaration fdk_filter() {
  StageDeclaration stage = fbp_filter();
  stage.name = "fdk_filter";
  stage.summary = "Weights and filters a fan or cone scan, for fdk_backproject.";
  stage.definition = fmt::format(
      "Multiply each value by the cosine of its ray to the central ray, and by\n"
      "the redundancy weight s / (s + s'), where s' is the s of the same ray in the\n"
      "other direction (Noo et al.).\n"
      "On a whole turn s is 1. On a short scan it rises as sin^2 from half a mean\n"
      "step beyond either end, over {:g} radians or a quarter of the span, whichever\n"
      "is less. With an offset detector it rises as sin^2 from the nearer edge to\n"
      "that edge's mirror image, and zeros on that side double the columns.\n"
      "Then filter each line as `fbp_filter` does, with the pixel's size at the axis.\n"
      "A view's weight is half the gaps to its neighbours around the circle, and a\n"
      "gap that is a missing wedge counts as a mean step.\n"
      "On a curved detector, the ramp's sample at the angle g is multiplied by\n"
      "(g / sin g)^2, with g at most 150 degrees (Kak and Slaney).",
      longest_taper);
  stage.inputs[0].help = "Line integrals with their geometry.";
  stage.outputs[0].help = "A scan whose fdk_backproject is attenuation per mm.";

  stage.derive = derive_fdk_filter;
  stage.citations = {
      "Feldkamp, Davis and Kress (1984), J. Opt. Soc. Am. A 1, 612",
      "Noo, Defrise, Clackdoyle and Kudo (2002), Phys. Med. Biol. 47(14)",
      "Kak and Slaney (1988), Principles of Computerized Tomographic Imaging, 3.4.1"};
  stage.example = fdk_filter_example;
  return stage;
}

}  // namespace lockstep::ct
