#include "core/stages/ct/find_axis.hpp"

#include <cmath>

#include "core/stage/declare.hpp"
#include "core/stages/ct/scan.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_axis(const InputSpecs& inputs, const Parameters& parameters) {
  const bool may_lack_angles = parameters.choice("fallback") != "refuse";
  const ArraySpec& scan = may_lack_angles ? scan_of(inputs) : scan_with_angles(inputs);
  Derivation derived{.mixed_axes = {0}, .picks = Picks{1, {0}}};
  bool closed = false;
  if (scan.attributes.has("angles") && !inputs.contains("vectors")) {
    const AxisViews views(scan);
    closed = views.orbit.is_closed();
    derived.picks = Picks{1, views.rows};
    const Index lines = std::max<Index>(8 * std::ssize(views.rows) + 40,
                                        views.beam.divergent ? 3 * scan.extent(0) / 2 : 128);
    derived.scratch.shared =
        8 * lines * scan.extent(2) + 200 * scan.extent(0) * std::ssize(views.rows) + 400'000;
  }
  // Candidates lie on whole and half columns, and are at most 512.
  const Index last = scan.extent(2) - 1;
  const Index halves = last / 256 + 1;
  const auto reach = static_cast<Index>(parameters.real("search", closed ? 0.99 : 0.85) *
                                        static_cast<double>(last)) /
                     halves;
  const Grid grid{static_cast<double>(last - reach * halves) / 2, static_cast<double>(halves) / 2};
  derived.outputs = {{.attributes = {{attribute::unit.name, "column"}}},
                     {.attributes = {{attribute::unit.name, "degrees"}}},
                     {},
                     {.axes = {{"candidate", 2 * reach + 1}}, .attributes = grid.attributes()}};
  return derived;
}

}  // namespace

StageDeclaration find_axis() {
  using namespace declare;
  StageDeclaration stage = declaration_of("find_center");
  stage.name = "find_axis";
  stage.summary =
      "Finds the rotation axis of any circular scan: its column, its tilt and its sense.";
  stage.definition =
      "A ray that is measured twice has one value. In a parallel beam it comes back mirrored, half "
      "a turn\n"
      "on; in a fan, at the angle g from the axis, pi - 2g on. Lines are fitted linearly to nearby "
      "views\n"
      "of up to 32 rows, and go through a median of 5 columns and a Gaussian. With D and V the "
      "squares\n"
      "of such rays' differences and sums, a candidate costs 2 D / (D + V), damped towards 1 where "
      "it\n"
      "pairs nothing but air. The centre is the vertex of D beside the least cost. A noisy scan "
      "is\n"
      "searched again at four times the smoothing.\n"
      "If every view holds the whole object, its centre of mass follows a sinusoid about the axis\n"
      "(Azevedo et al., IEEE Trans. Nucl. Sci. 37, 1525, 1990), and the two estimates are weighted "
      "by their\n"
      "variances. That alone serves a parallel scan of under 170 degrees.\n"
      "Runs of columns that stand out between two sharp jumps of the mean view are bridged first.\n"
      "A fan's sense is -1 if that costs under 0.3 of the other; on a whole turn, under 0.8 or "
      "less by four "
      "standard errors.\n"
      "A tilt of up to 5 degrees counts "
      "if\n"
      "mirroring about it costs under 0.7 of an upright axis; for a fan or a cone that is of a "
      "whole\n"
      "turn's mean view. On their short scans it is the slope of the rows' centres, if that is "
      "five standard\n"
      "errors and, for a cone, an eighth of the fan's angle. A tilt that the scan states is kept, "
      "and gives 0 here.";
  stage.inputs = {{"input", "Line integrals with their geometry."},
                  {"vectors", "With these there is nothing to find.", true, Port::Role::given}};
  stage.outputs = {{"center", "The axis, as a 0-based column in the central row."},
                   port("tilt", Port::Role::ratio, "For align_axis, in degrees."),
                   {"sense", "For align_axis: 1 or -1."},
                   port("cost", Port::Role::ratio,
                        "The cost of each candidate: 0 is a perfect match, 1 is none.")};
  stage.parameters[0] =
      real("search", "0.99 on a whole turn, and otherwise 0.85", {0.01, 0.99},
           "The range searched, about the detector's middle.", "of the detector's width");
  stage.parameters.push_back(real("center", "the one that it finds", {-1e6, 1e6},
                                  "If it is known, and only the tilt and the sense are wanted.",
                                  "0-based column"));
  stage.parameters.push_back(
      choice("fallback", {"refuse", "middle"},
             "For too narrow a range of views. With middle, the scan's own centre is trusted, and "
             "the detector's middle stands unless the data shows otherwise."));
  find_named(stage.counters, "weak")->warning =
      "the views do not show where the axis is, so it is taken to be the scan's own, or in the "
      "middle; check the angles, or give the centre as a number";
  stage.comparison = {};
  stage.derive = derive_axis;
  return stage;
}

}  // namespace lockstep::ct
