#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Names doubts_about(const std::vector<double>& angles) {
  Names warnings;
  if (one_direction(angles))
    warnings.emplace_back("all the views look in one direction; check the angles");
  if (const double wedge = missing_wedge(angles); wedge > 0) {
    warnings.push_back(fmt::format(
        "no view covers a wedge of {:.4g} degrees; expect streaks, and values that are too low",
        wedge / degree));
  }
  const auto [least, most] = std::ranges::minmax(angles);
  if (const double turns = (most - least) / (360 * degree); turns > 10) {
    warnings.push_back(fmt::format(
        "the angles span {:.0f} turns; if they are degrees, say so with --set angles.unit=degrees",
        turns));
  }
  return warnings;
}

Derivation derive_fbp_filter(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec scan = parallel_scan_of(inputs, "fdk_filter");
  Names warnings = doubts_about(scan.attributes[attribute::angles]);
  std::ranges::move(unless_logged(scan, "minus_log"), std::back_inserter(warnings));
  scan.attributes.set(attribute::unit, scan.axes[2].spacing > 0 ? "1/mm" : "1/pixel");
  std::vector<Split> splits = leading_splits(scan, 2);
  if (is_offset(scan, parameters)) {
    scan = widened(scan, parameters);
    splits.erase(splits.begin());
  }
  return {.outputs = {scan}, .mixed_axes = {2}, .splits = splits, .warnings = warnings};
}

StageExample fbp_filter_example(Draw& draw) {
  return {{{"input", any_scan(draw)}},
          {{"window", draw.one_of(fbp_filter().parameters[0].choices)}}};
}

}  // namespace

StageDeclaration fbp_filter() {
  return {
      .name = "fbp_filter",
      .summary = "Applies the ramp filter, angle weights and scale of filtered back projection.",
      .definition =
          "Pad each line of N columns to the length L, the least 2^k, 3 * 2^k or 5 * 2^k\n"
          "that is at least 64 and 2N, so that nothing wraps. Multiply its DFT by H(f)\n"
          "W(f), transform back, keep the first N values, and multiply them by the view's\n"
          "weight over the pixel size.\n"
          "The padding is the nearer end value times 0 (zero), 1 (edge) or (1 - t)^2\n"
          "(1 + 2t) (fade), where t is the distance from that end over N / 2, and at most\n"
          "1.\n"
          "The ramp H is the DFT of h[n] for |n| <= L/2, with h[0] = 1/4, h[n] = -1/(pi\n"
          "n)^2 for odd n, and 0 for even n. With f from 0 to 1 at the Nyquist frequency,\n"
          "the window W is\n"
          "  ramp    1                    shepp-logan  sin(pi f/2) / (pi f/2)\n"
          "  cosine  cos(pi f/2)          hamming      0.54 + 0.46 cos(pi f)\n"
          "  hann    0.5 + 0.5 cos(pi f)  parzen       1 - 6f^2 (1-f) up to f = 1/2,\n"
          "                                            then 2(1-f)^3\n"
          "The weights come from the angles modulo pi. A direction gets half of the gap\n"
          "on each side, and its views (those within 1e-5 rad of the one before) share\n"
          "that equally. If the widest gap is over 10 degrees and 4 times the next\n"
          "widest, it is a missing wedge, and counts as the next widest.\n"
          "An offset detector is weighted and widened as in `fdk_filter`. Values that are\n"
          "not finite count as 0.",
      .citations =
          {"Kak and Slaney (1988), Principles of Computerized Tomographic Imaging, IEEE Press"},
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "A scan whose back projection is attenuation per pixel, or per mm."}},
      .parameters = {choice(
                         "window", {"ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen"},
                         "The filter's window. The choices go from the sharpest to the smoothest."),
                     choice("padding", {"zero", "edge", "fade"},
                            "How each line is continued beyond the detector. Use fade for an "
                            "object that may be wider than the detector; edge overshoots."),
                     center_parameter(),
                     added(choice("detector", {"automatic", "centred", "offset"},
                                  "An offset detector sees just over half of the object, and needs "
                                  "a whole turn. With automatic, the scan's edges decide."),
                           "centred")},
      .counters = {not_finite()},
      .comparison = {.transform = true},
      .float32_on_gpu = true,
      .example = fbp_filter_example,
      .derive = derive_fbp_filter};
}

}  // namespace lockstep::ct
