#include "core/stages/ct/remove_rings.hpp"

#include <algorithm>
#include <numeric>

#include "core/stages/ct/align_axis.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample remove_rings_example(Draw& draw) { return parallel_example(draw, 180); }

}  // namespace

Sectors::Sectors(const ArraySpec& scan) : views(scan.extent(0)) {
  const Numbers& angles = scan.attributes[attribute::angles];
  std::iota(views.begin(), views.end(), 0);
  if (angles.empty()) return;
  std::ranges::stable_sort(views, {}, [&](Index view) { return angles[view]; });
  turn = std::ssize(views) >= most && angles[views.back()] - angles[views.front()] > 150 * degree;
}

StageDeclaration remove_rings() {
  return {.name = "remove_rings",
          .summary = "Removes dead columns, gain errors and wide stripes, and spares the object.",
          .definition =
              "A stripe is the same in all views, and shows on one side of the axis only. A\n"
              "part of the object that is the same in all views is round, and so shows on\n"
              "both sides.\n"
              "In each row's sinogram, take each column's mean in 16 sectors of the angles.\n"
              "The column's level is the interquartile mean of those, and their scatter gives\n"
              "its error. Each step spares a feature whose mirror image about the axis is\n"
              "like it.\n"
              "1. A column is dead, and is interpolated from the nearest live ones, if it\n"
              "   varies from view to view a tenth or three times as much as its neighbours,\n"
              "   or if it stands out alone in half of the sectors.\n"
              "2. Two opposite jumps of the level, of over 5 errors and at most `widest`\n"
              "   columns apart, bound a stripe, whose offset is subtracted.\n"
              "3. The remaining gain errors are a Wiener estimate from the interquartile mean\n"
              "   of the second differences. Their variance is what that mean has beyond its\n"
              "   own errors, so a scan with no gain errors is not changed.\n"
              "With under 16 views or 150 degrees, only dead columns are repaired. Values\n"
              "that are not finite count as 0. The classes of stripe are those of Vo et al.,\n"
              "and step 3 is a weighted smoother like Eilers's.",
          .citations = {"Vo, Atwood and Drakopoulos (2018), Opt. Express 26, 28396",
                        "Eilers (2003), Anal. Chem. 75, 3631"},
          .inputs = {{"input", "Line integrals, (angle, row, column)."}},
          .outputs = {{"output", "The scan without stripes."}},
          .parameters = {center_parameter(), added(tilt_parameter(), 0.0),
                         integer("widest", 40.0, {1, 10000},
                                 "The width of the widest stripe to remove.", "columns")},
          .comparison = {.rule = Comparison::Rule::exact},
          .float32_on_gpu = true,
          .example = remove_rings_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& scan = scan_of(inputs);
            return Derivation{
                .outputs = {scan},
                .splits = {{"row", "row"}},
                .scratch = {.per_thread = 600 * scan.extent(2), .most_threads = scan.extent(1)}};
          }};
}

}  // namespace lockstep::ct
