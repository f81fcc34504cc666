#include <fmt/format.h>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample find_fan_center_example(Draw& draw) {
  const Index views = 40 + draw.size(60);
  ArraySpec scan = beam_scan(draw, {"fan", "cone"}, views, 60 + draw.size(100), 360);
  scan.attributes.set(attribute::center,
                      static_cast<double>(scan.extent(2)) * draw.real(0.45, 0.55));
  return {{{"input", with_object(draw, scan)}}, {}};
}

}  // namespace

StageDeclaration find_fan_center() {
  StageDeclaration stage = find_center();
  stage.name = "find_fan_center";
  stage.summary = "Finds the rotation axis of a fan or cone scan.";
  stage.definition =
      "The ray at the angle g from the axis comes back, at -g, in the view that is\n"
      "pi - 2g later. In the row that is level with the source, pair each value a of\n"
      "up to 48 views with that conjugate value b, interpolated linearly between\n"
      "views. Candidates lie in steps of half a column. Over n pairs,\n"
      "  cost = (sum (a - b)^2 + d) / (sum (a^2 + b^2) - (sum (a + b))^2 / 2n + d),\n"
      "where d = 1e-4 sum (a^2 + b^2); if d is 0, the cost is 1. The centre follows\n"
      "from the costs as in `find_center`. Values that are not finite count as 0.";
  stage.inputs[0].help = "Line integrals with their geometry, over more than half a turn.";
  stage.parameters.resize(1);
  std::erase_if(stage.counters, [](const Counter& counter) { return counter.name == "odd_views"; });
  stage.derive = [parallel = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    const ArraySpec& scan = scan_with_angles(inputs);
    const Index row = conjugate_row(scan);
    const std::vector<double>& angles = scan.attributes[attribute::angles];
    const SortedAngles sorted(angles);
    if (conjugate_views(sorted, angles).empty()) {
      throw InputError(
          fmt::format("the views span {:.4g} degrees, and finding the axis takes over 180; check "
                      "the angles, or skip this stage and give the centre as a number",
                      sorted.span() / degree));
    }
    Derivation derived = parallel(inputs, parameters);
    derived.picks = {1, {row}};
    derived.scratch.shared = 5000 * scan.extent(2);  // This holds the candidates' rays.
    return derived;
  };
  stage.example = find_fan_center_example;
  return stage;
}

}  // namespace lockstep::ct
