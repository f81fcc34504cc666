#include "core/stages/ct/find_axis.hpp"

#include <algorithm>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_axis(const InputSpecs& inputs, const Parameters& parameters) {
  const bool may_lack_angles = parameters.choice("fallback") != "refuse";
  const ArraySpec& scan = may_lack_angles ? scan_of(inputs) : scan_with_angles(inputs);
  Derivation derived{.mixed_axes = {0}, .picks = Picks{1, {0}}};
  bool closed = false;
  if (scan.attributes.has("angles") && !inputs.contains("vectors")) {
    const AxisViews views(scan);
    closed = views.angles.is_closed();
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
  StageDeclaration stage = find_center();
  stage.name = "find_axis";
  stage.summary =
      "Finds the rotation axis of any circular scan: its column, its tilt and its sense.";
  stage.definition =
      "A ray that is measured twice has the same value both times. In a parallel beam\n"
      "it comes back mirrored, half a turn later. In a fan, a ray at the angle g from\n"
      "the axis comes back pi - 2g later.\n"
      "The centre: detector lines are fitted linearly to nearby views in up to 32\n"
      "rows, and go through a median of 5 columns and a Gaussian. Runs of columns\n"
      "that stand out between two sharp jumps of the mean view are interpolated\n"
      "first. With D and V the sums of squares of the paired rays' differences and\n"
      "sums, a candidate costs 2 D / (D + V), damped towards 1 where it pairs nothing\n"
      "but air. The centre is the vertex of D beside the least cost. A noisy scan is\n"
      "searched again at four times the smoothing.\n"
      "If every view holds the whole object, its centre of mass follows a sinusoid\n"
      "about the axis (Azevedo et al.). That gives a second estimate, and the two are\n"
      "weighted by their variances. A parallel scan of under 170 degrees has only the\n"
      "second.\n"
      "The sense: a fan or a cone turned in reverse if that costs under 0.3 times as\n"
      "much as forwards. On a whole turn it is enough that it costs under 0.8 times\n"
      "as much, or less by four standard errors.\n"
      "The tilt: a tilt of up to 5 degrees is accepted if mirroring about it costs\n"
      "under 0.7 times as much as about an upright axis. For a fan or a cone, the\n"
      "mean view of a whole turn is mirrored. On their short scans the tilt is the\n"
      "slope of the rows' centres, if that exceeds five standard errors and, for a\n"
      "cone, an eighth of the fan's angle. A tilt that the scan states is kept, and\n"
      "the output is then 0, as it is for a curved detector.";
  stage.inputs = {
      {"input", "Line integrals with their geometry."},
      {"vectors",
       "The geometry of a scan that is not circular. If it is given, nothing is searched for.",
       true, Port::Role::given}};
  stage.outputs = {{"center", "The axis, as a 0-based column in the central row."},
                   port("tilt", Port::Role::ratio, "The axis's tilt in degrees, for `align_axis`."),
                   {"sense", "The sense of rotation, 1 or -1, for `align_axis`."},
                   port("cost", Port::Role::ratio,
                        "The cost of each candidate: 0 is a perfect match, 1 is none.")};
  stage.parameters[0] =
      real("search", "0.99 on a whole turn, and otherwise 0.85", {0.01, 0.99},
           "The range searched, about the detector's middle.", "of the detector's width");
  stage.parameters.push_back(
      real("center", "the one that it finds", {-1e6, 1e6},
           "The axis's column, if it is known and only the tilt and the sense are wanted.",
           "0-based column"));
  stage.parameters.push_back(
      choice("fallback", {"refuse", "middle"},
             "What to do if the views span too little to show the axis. With middle, the scan's "
             "own centre is trusted, and otherwise the detector's middle is used unless the data "
             "contradicts it."));
  find_named(stage.counters, "weak")->warning =
      "the views do not show where the axis is, so it is taken to be the scan's own, or in the "
      "middle; check the angles, or give the centre as a number";
  stage.comparison = {};
  stage.derive = derive_axis;
  stage.citations = {"Azevedo et al. (1990), IEEE Trans. Nucl. Sci. 37(4)"};
  stage.example = off_axis_example;
  return stage;
}

}  // namespace lockstep::ct
