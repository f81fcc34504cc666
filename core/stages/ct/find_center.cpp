#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_find_center(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = scan_with_angles(inputs);
  opposed_views(scan.attributes[attribute::angles]);
  const Index last = scan.extent(2) - 1;
  const auto reach = static_cast<Index>(parameters.real("search") * static_cast<double>(last));
  return {
      .outputs = {{.attributes = {{attribute::unit.name, "column"}}},
                  {.axes = {{"candidate", 2 * reach + 1}},
                   .attributes = Grid{static_cast<double>(last - reach) / 2, 0.5}.attributes()}},
      .mixed_axes = {0},
      .scratch = {.shared = 256 * scan.extent(2)},  // The profiles are regrouped 16 at a time.
      .picks = Picks{1, sampled_rows(scan.extent(1))}};
}

/// A search needs something to find, so this is a scan of discs with the case's values as noise.
StageExample find_center_example(Draw& draw) {
  const Index columns = 60 + draw.size(200);
  const auto width = static_cast<double>(columns);
  const Index rows = draw.depth(3);
  const ArraySpec spec = scan_spec(even_angles(40 + draw.size(100)), rows, columns);
  const Array clean = project_discs(spec, width * draw.real(0.45, 0.55),
                                    {{0, 2, 0.3 * width, 1}, {0.1 * width, 0, 0.08 * width, 2}});
  const Array noise = draw.array(spec);
  const double unit = draw.values == Draw::Values::all_decades ? 1e12 : draw.scale();
  return {{{"input",
            array_from(noise.spec(),
                       [&](Index i) { return clean.at(i) / width * unit + 0.02 * noise.at(i); })}},
          {}};
}

}  // namespace

StageDeclaration find_center() {
  return {.name = "find_center",
          .summary = "Finds the rotation axis, to a fraction of a pixel.",
          .definition =
              "Views half a turn apart are mirror images about the axis. For up to 16\n"
              "directions and 32 evenly spread rows, estimate the profile a in that direction\n"
              "and the profile b opposite it:\n"
              "1. Take three nearby views, and drop dead pixels by a median of 5 columns,\n"
              "   with the border reflected.\n"
              "2. Interpolate or extrapolate linearly from the nearest two, so that a scan\n"
              "   may stop short of 180 degrees. If those two differ, in sum of squares, by\n"
              "   over 16 times the closer of the other pairs plus 1e-4 of their own squares,\n"
              "   one is a bad frame, and that closer pair is used.\n"
              "3. Smooth with a Gaussian cut at ceil(4 sigma), repeating the end values.\n"
              "For each candidate c, in steps of half a column, pair a[i] with b[2c - i]\n"
              "wherever both exist, and subtract each profile's mean over those pairs. With\n"
              "the sums taken over each profile first,\n"
              "  cost(c) = (sum (a - b)^2 + d) / (sum (a^2 + b^2) + d),\n"
              "where d is 1e-6 times the sum of squares of the whole profiles; if that is 0,\n"
              "the cost is 1. The centre is the vertex of the parabola through the first\n"
              "least cost and its two neighbours, or that candidate itself at an end of the\n"
              "range. Values that are not finite count as 0.",
          .inputs = {{"input", "Line integrals, (angle, row, column), over 170 degrees or more."}},
          .outputs = {{"center", "The axis, as a 0-based column index."},
                      {"cost", "The cost of each candidate: 0 is a perfect match, 1 is none."}},
          .parameters = {real("search", 0.5, {0.01, 0.95},
                              "The range searched, about the detector's middle.",
                              "of the detector's width"),
                         real("smoothing", 2.0, {0.1, 50},
                              "The Gaussian's sigma; raise it for noisy scans.", "columns")},
          .counters =
              {{"at_edge",
                "the best centre is at the end of the range searched, so it is probably wrong; "
                "raise `search`, or give the centre as a number"},
               {"odd_views",
                "a view differs sharply from its neighbours (a blank, flat or repeated frame?); "
                "the search left it out, and --select angle=FROM:TO leaves it out of the image"},
               {"weak",
                "opposed views match poorly (least cost above 0.5), so the centre may be wrong; "
                "check the angles, or give the centre as a number"}},
          .comparison = {.rule = Comparison::Rule::search, .nudges = 8},
          .float32_on_gpu = true,
          .example = find_center_example,
          .derive = derive_find_center};
}

}  // namespace lockstep::ct
