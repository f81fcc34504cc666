#include "core/stages/ct/remove_rings.hpp"

#include <algorithm>
#include <numeric>

#include "core/stage/declare.hpp"
#include "core/stages/ct/align_axis.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/scan.hpp"

namespace lockstep::ct {

Sectors::Sectors(const ArraySpec& scan) : views(scan.extent(0)) {
  const Numbers& angles = scan.attributes[attribute::angles];
  std::iota(views.begin(), views.end(), 0);
  if (angles.empty()) return;
  std::ranges::stable_sort(views, {}, [&](Index view) { return angles[view]; });
  turn = std::ssize(views) >= most && angles[views.back()] - angles[views.front()] > 150 * degree;
}

StageDeclaration remove_rings() {
  return {
      .name = "remove_rings",
      .summary = "Removes dead columns, gain errors and wide stripes, and spares the object.",
      .definition =
          "A stripe is the same in all views, and shows on one side of the axis. Whatever in the "
          "object\n"
          "is the same in all views is round, and so shows on both. In each row's sinogram, take "
          "each\n"
          "column's mean in 16 sectors of the angles. Their consensus is the mean of their middle "
          "half,\n"
          "and their scatter gives its error. Unless its mirror image about the axis is like it:\n"
          "1. A column is dead, and is interpolated from the nearest live ones, if it varies from "
          "view\n"
          "   to view a tenth or three times as much as its neighbours, or stands out alone in "
          "half of\n"
          "   the sectors.\n"
          "2. Two opposite jumps of the consensus, of over 5 errors and at most `widest` apart, "
          "bound a\n"
          "   stripe, which is levelled.\n"
          "3. The remaining gain errors are a Wiener estimate from the consensus of the second\n"
          "   differences. Their variance is what that has beyond its errors, so with none it is "
          "0.\n"
          "With under 16 views or 150 degrees, only dead columns are repaired. Values that are not "
          "finite\n"
          "count as 0. The kinds of stripe are those of Vo, Atwood and Drakopoulos, Opt. Express "
          "26, 28396\n"
          "(2018); step 3 is a weighted smoother as in Eilers, Anal. Chem. 75, 3631 (2003).",
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "The scan without stripes."}},
      .parameters = {center_parameter(), declare::added(tilt_parameter(), 0.0),
                     declare::integer("widest", 40.0, {1, 10000}, "The widest stripe.", "columns")},
      .comparison = {.rule = Comparison::Rule::exact},
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        const ArraySpec& scan = scan_of(inputs);
        return Derivation{
            .outputs = {scan},
            .splits = {{"row", "row"}},
            .scratch = {.per_thread = 600 * scan.extent(2), .most_threads = scan.extent(1)}};
      }};
}

}  // namespace lockstep::ct
