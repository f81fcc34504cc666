#include "core/stages/ct/scan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/stages.hpp"

namespace lockstep::ct {

const ArraySpec& scan_of(const InputSpecs& inputs) {
  const ArraySpec& scan = inputs.at("input");
  if (scan.rank() < 2) {
    throw InputError(fmt::format(
        "it takes a scan, but its input is {}; say which stage it reads with input = \"ID\"",
        describe(scan)));
  }
  if (names_of(scan.axes) != scan_axes(3)) {
    throw InputError(
        fmt::format("it takes a scan, but its input is {}; name the axes in the file's order, as "
                    "in --set scan.axes={}",
                    describe(scan), join(scan_axes(scan.rank()), ",")));
  }
  return scan;
}

const ArraySpec& scan_with_angles(const InputSpecs& inputs) {
  const ArraySpec& scan = scan_of(inputs);
  if (scan.attributes[attribute::angles].empty()) {
    throw InputError(
        "the scan has no angles; give them with --input angles=FILE, or as a range with "
        "--set angles.start=0 --set angles.stop=180 --set angles.unit=degrees");
  }
  return scan;
}

Counter not_finite() { return {"not_finite", "{} values are NaN or infinite; they count as 0"}; }

ParameterDeclaration flat_average() {
  return {
      .name = "average",
      .type = ParameterType::choice,
      .default_value = "robust",
      .choices = {"robust", "mean"},
      .help = "A robust mean of the flats and darks leaves out zingers, which would become rings.",
      .before = "mean"};
}

ParameterDeclaration flat_frames() {
  return declare::added(declare::choice("frames", {"follow", "as-given"},
                                        "Whether the flats and darks go through each bin, crop, "
                                        "flip, pad and resize that the scan did."),
                        "as-given");
}

bool is_normalized(const ArraySpec& scan, const Parameters& parameters) {
  const Holds holds = stated_holding(scan, parameters);
  return holds == Holds::transmission || holds == Holds::line_integrals;
}

bool is_logged(const ArraySpec& scan, const Parameters& parameters) {
  return stated_holding(scan, parameters) == Holds::line_integrals;
}

Names unless_logged(const ArraySpec& scan, const char* remedy) {
  const std::string& unit = scan.attributes[attribute::unit];
  if (unit != "counts" && unit != "transmission") return {};
  return {fmt::format("its input is {}, so the result is not attenuation; is {} missing?", unit,
                      remedy)};
}

namespace {

const ArraySpec& parallel_scan(const InputSpecs& inputs, const char* otherwise) {
  const ArraySpec& scan = scan_with_angles(inputs);
  if (const std::string& beam = scan.attributes[attribute::geometry];
      beam == "fan" || beam == "cone")
    throw InputError(
        fmt::format("it is for a parallel beam, and this scan's is a {}; use {}", beam, otherwise));
  return scan;
}

Port scan_port() { return {"input", "A scan, (angle, row, column)."}; }

Derivation derive_flat_field(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec scan = inputs.at("input");
  if (is_normalized(scan, parameters))
    return {.outputs = {scan},
            .splits = leading_splits(scan, scan.rank()),
            .unread = {"flats", "darks"}};
  if (!inputs.contains("flats"))
    throw InputError(
        "its input has no flats; give them with --input flats=FILE, or one white level with "
        "--input "
        "flats=NUMBER. If it is not counts, say so with --set scan.unit=transmission or --set "
        "scan.unit=line-integrals");
  if (scan.rank() < 2) throw InputError("it takes frames, but its input is " + describe(scan));
  for (const auto& [name, frames] : inputs) {
    if (frames.rank() < 2 || frames.extent(-2) != scan.extent(-2) ||
        frames.extent(-1) != scan.extent(-1)) {
      throw InputError(fmt::format("the {} are {}, which does not fit the frames of the scan, {}",
                                   name, describe(frames), describe(scan)));
    }
  }
  scan.attributes.set(attribute::unit, "transmission");
  Names warnings;
  if (!inputs.contains("darks")) warnings.emplace_back("there are no darks; the dark level is 0");
  Derivation derived{.outputs = {scan},
                     .splits = leading_splits(scan, scan.rank()),
                     .warnings = warnings,
                     .scratch = {.shared = (20 + 4 * std::ssize(flat_runs(inputs.at("flats")))) *
                                           scan.extent(-2) * scan.extent(-1)}};  // The mean frames.
  // Each frame is corrected by the mean of all flats and darks.
  for (int axis = 0; axis < scan.rank() - 2; ++axis) derived.splits[axis].first_input_only = true;
  return derived;
}

StageDeclaration flat_field() {
  return {
      .name = "flat_field",
      .summary = "Turns counts into transmission, using flat and dark frames.",
      .definition =
          "out = (input - D) / (F - D), with F and D the means of the flat and dark frames\n"
          "at that pixel. A pixel is dead unless F - D is finite and above 1e-6 |F|.\n"
          "Dead pixels, and results that are not finite, give 1.\n"
          "A robust mean sets aside a pixel's brightest value (of 2 frames or more) or its two "
          "brightest\n"
          "(of 8 or more). With m and s the mean and standard deviation of the others, such a "
          "value v\n"
          "has the weight 2 - (v - m) / (5 s + 0.03 |m|), kept within 0 and 1. For one other "
          "frame,\n"
          "s is sqrt|m| + 0.05 |m|. Of 8 flats or "
          "more,\n"
          "a pixel is also dead, as behind a slit, unless F - D is above 5 standard errors of m.\n"
          "If the flats are from several times, F goes linearly from the mean of those before a "
          "view to that of\n"
          "those after it. An input that is already transmission or line integrals passes "
          "unchanged.",
      .inputs = {{"input", "Frames; the last two axes are the detector's."},
                 {"flats", "Open-beam frames; by default the scan's own.", true},
                 {"darks", "Frames with no beam; by default the scan's own, or 0.", true}},
      .outputs = {{"output", "Transmission."}},
      .parameters = {declare::added(
                         declare::choice("holds", {"automatic", "counts"},
                                         "What the input is; automatic goes by its unit."),
                         "counts"),
                     flat_average(), flat_frames()},
      .counters = {{"dead_pixels",
                    "{} detector pixels have a flat at or below the dark (or one that is not "
                    "finite); their transmission is set to 1",
                    true},
                   {"not_finite", "{} values are NaN or infinite; their transmission is set to 1"}},
      .derive = derive_flat_field};
}

Derivation derive_minus_log(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  ArraySpec spec = inputs.at("input");
  Names warnings;
  spec.attributes.set(attribute::unit, "line integral");
  if (inputs.at("input").attributes[attribute::unit] == "counts") {
    warnings.emplace_back("its input is counts, not transmission; is flat_field missing?");
  }
  return {.outputs = {spec}, .splits = leading_splits(spec, spec.rank()), .warnings = warnings};
}

StageDeclaration minus_log() {
  return {.name = "minus_log",
          .summary = "Turns transmission into line integrals of attenuation.",
          .definition =
              "out = -ln(max(input, floor)), and 0 where the input is not finite.\nAn input that "
              "is already line integrals passes unchanged.",
          .inputs = {{"input", "Transmission."}},
          .outputs = {{"output", "Line integrals."}},
          .parameters = {{.name = "floor",
                          .default_value = 1e-6,
                          .least = 1e-30,
                          .most = 1,
                          .help = "The least transmission that is believed."},
                         declare::added(
                             declare::choice("holds", {"automatic", "transmission"},
                                             "What the input is; automatic goes by its unit."),
                             "transmission")},
          .counters = {{"floored",
                        "{} values are below the floor (dead pixels, or no beam came through); "
                        "they are raised to it"},
                       {"not_finite", "{} values are NaN or infinite; they give 0"}},
          .derive = derive_minus_log};
}

Derivation derive_remove_stripes(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec scan = scan_of(inputs);
  return {.outputs = {scan},
          .splits = {{"row", "row"}, {"column", "column", parameters.integer("size") / 2}},
          .scratch = {.shared = 20 * scan.extent(0) * scan.extent(2)}};
}

StageDeclaration remove_stripes() {
  return {.name = "remove_stripes",
          .summary = "Removes the stripes that become rings, by sorting.",
          .definition =
              "In each row's sinogram: sort every column along the angles (IEEE 754 total order,\n"
              "ties by index); replace each value by the median of the `size` values of that rank\n"
              "in the columns around it, with the border reflected (c b a | a b c); and put it\n"
              "back at the angle it came from.",
          .inputs = {scan_port()},
          .outputs = {{"output", "The scan without stripes."}},
          .parameters = {{.name = "size",
                          .type = ParameterType::odd_integer,
                          .default_value = Index{11},
                          .least = 3,
                          .most = 127,
                          .unit = "columns",
                          .help = "The median's width: over twice that of the widest stripe."}},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = derive_remove_stripes};
}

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
      .picks = Picks{1, sampled_rows(scan.extent(1))}};
}

StageDeclaration find_center() {
  return {
      .name = "find_center",
      .summary = "Finds the rotation axis, to a fraction of a pixel.",
      .definition =
          "Views half a turn apart are mirror images about the axis. For up to 16 directions and\n"
          "32 evenly spread rows, estimate the profile a in that direction and b opposite it:\n"
          "take three nearby views, each through a median of 5 columns (border reflected) to drop\n"
          "dead pixels; go linearly from the nearest two (so a scan may stop short of 180 "
          "degrees);\n"
          "and smooth with a Gaussian cut at ceil(4 sigma), repeating the end values. If those "
          "two\n"
          "differ, in sum of squares, by over 16 times the closer of the other pairs plus 1e-4 of\n"
          "their own squares, one is a bad frame, and that closer pair is used.\n"
          "For each candidate c, in steps of half a column, pair a[i] with b[2c - i] wherever\n"
          "both exist and subtract each profile's mean over those pairs. Summing each profile "
          "first,\n"
          "  cost(c) = (sum (a - b)^2 + d) / (sum (a^2 + b^2) + d),\n"
          "where d is 1e-6 times the sum of squares of the whole profiles (cost 1 if that is 0).\n"
          "The centre is the vertex of the parabola through the first least cost and its two\n"
          "neighbours, or that candidate itself at an end of the range. Values that are not\n"
          "finite count as 0.",
      .inputs = {{"input", "Line integrals, (angle, row, column), over 170 degrees or more."}},
      .outputs = {{"center", "The axis, as a 0-based column index."},
                  {"cost", "The cost of each candidate: 0 is a perfect match, 1 is none."}},
      .parameters = {{.name = "search",
                      .default_value = 0.5,
                      .least = 0.01,
                      .most = 0.95,
                      .unit = "of the detector's width",
                      .help = "The range searched, about the detector's middle."},
                     {.name = "smoothing",
                      .default_value = 2.0,
                      .least = 0.1,
                      .most = 50,
                      .unit = "columns",
                      .help = "The Gaussian's sigma; raise it for noisy scans."}},
      .counters =
          {{"at_edge",
            "the best centre is at the end of the range searched, so it is probably wrong; "
            "raise `search`, or give the centre as a number"},
           {"odd_views",
            "a view differs sharply from its neighbours (a blank, flat or repeated frame?); the "
            "search left it out, and --select angle=FROM:TO leaves it out of the image"},
           {"weak",
            "opposed views match poorly (least cost above 0.5), so the centre may be "
            "wrong; check the angles, or give the centre as a number"}},
      .comparison = {.rule = Comparison::Rule::search, .nudges = 8},
      .derive = derive_find_center};
}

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
  ArraySpec scan = parallel_scan(inputs, "fdk_filter");
  Names warnings = doubts_about(scan.attributes[attribute::angles]);
  std::ranges::move(unless_logged(scan, "minus_log"), std::back_inserter(warnings));
  scan.attributes.set(attribute::unit, scan.axes[2].spacing > 0 ? "1/mm" : "1/pixel");
  std::vector<Split> splits = leading_splits(scan, 2);
  if (is_offset(scan, parameters)) {
    const auto before = static_cast<double>(columns_before(scan, parameters));
    scan = widened(scan, parameters);
    scan.attributes.set(attribute::columns_before, before);
    splits.erase(splits.begin());
  }
  return {.outputs = {scan}, .mixed_axes = {2}, .splits = splits, .warnings = warnings};
}

StageDeclaration fbp_filter() {
  return {
      .name = "fbp_filter",
      .summary = "Applies the ramp filter, angle weights and scale of filtered back projection.",
      .definition =
          "Pad each line of N columns to length L, the least 2^k, 3 * 2^k or 5 * 2^k that is at\n"
          "least 64 and 2N, so that nothing wraps. Multiply its DFT by H(f) W(f), transform back,\n"
          "keep the first N values, and multiply by the view's weight over the pixel size.\n"
          "The padding is the nearer end value times 0 (zero), 1 (edge) or (1 - t)^2 (1 + 2t) "
          "(fade),\n"
          "where t is the distance from that end over N / 2, and at most 1.\n"
          "H is the DFT of h[0] = 1/4, h[n] = -1/(pi n)^2 for odd n, 0 for even n, |n| <= L/2.\n"
          "With f from 0 to 1 at the Nyquist frequency, W is\n"
          "  ramp     1                     shepp-logan  sin(pi f/2) / (pi f/2)\n"
          "  cosine   cos(pi f/2)           hamming      0.54 + 0.46 cos(pi f)\n"
          "  hann     0.5 + 0.5 cos(pi f)   parzen       1 - 6f^2 (1-f) to f = 1/2, then 2(1-f)^3\n"
          "Weights: with the angles taken modulo pi, a direction gets half of the gap on each\n"
          "side, shared equally by its views (those within 1e-5 rad of the one before). A widest\n"
          "gap of over 10 degrees and 4 times the next widest is a missing wedge, and counts as\n"
          "the next widest. An offset detector is weighted and widened as in fdk_filter. Values "
          "that\nare not finite count as 0.",
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "A scan whose back projection is attenuation per pixel, or per mm."}},
      .parameters =
          {{.name = "window",
            .type = ParameterType::choice,
            .default_value = "ramp",
            .choices = {"ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen"},
            .help = "From the sharpest to the smoothest."},
           {.name = "padding",
            .type = ParameterType::choice,
            .default_value = "zero",
            .choices = {"zero", "edge", "fade"},
            .help = "Fade suits an object that may be wider than the detector. Edge overshoots."},
           center_parameter(),
           declare::added(declare::choice("detector", {"automatic", "centred", "offset"},
                                          "An offset one sees just over half of the object, on a "
                                          "whole turn. Automatic goes by the scan's edges."),
                          "centred")},
      .counters = {not_finite()},
      .comparison = {.transform = true},
      .derive = derive_fbp_filter};
}

Derivation derive_backproject(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = parallel_scan(inputs, "fdk_backproject");
  const Axis& row = scan.axes[1];
  const Axis& column = scan.axes[2];
  const auto last = static_cast<double>(column.size - 1);
  const Index size = parameters.has("size") ? parameters.integer("size") : column.size;
  const auto before = scan.attributes[attribute::columns_before];
  double center = before ? scan.attributes[attribute::center].value_or(0) : last / 2;
  if (parameters.has("center")) center = parameters.real("center") + before.value_or(0);
  Names warnings;
  if (scan.attributes[attribute::tilt].value_or(0) != 0)
    throw InputError("it cannot take a tilted detector; use fdk_backproject");
  if (center < 0 || center > last) {
    warnings.push_back(
        fmt::format("the centre, {:g}, is off the detector (columns 0 to {:g})", center, last));
  } else if (const double reach = std::min(center, last - center); reach < 0.3 * last) {
    warnings.push_back(fmt::format(
        "the axis is far from the detector's middle; only within {:.0f} pixels of it is the image "
        "seen from every angle, and right",
        reach));
  }
  const ArraySpec volume{.axes = {{"z", row.size, row.spacing},
                                  {"y", size, column.spacing},
                                  {"x", size, column.spacing}},
                         .attributes = {{attribute::unit.name, scan.attributes[attribute::unit]},
                                        {attribute::geometry.name, "parallel"},
                                        {attribute::center.name, center}}};
  return {.outputs = {volume},
          .mixed_axes = {1, 2},
          .splits = {{"row", "z"}},
          .warnings = warnings,
          // The sinograms of up to eight rows are interleaved, with a margin on each side.
          .scratch = {.shared = 4 * scan.extent(0) * (column.size + 96) *
                                std::min<Index>(8, 2 * row.size)}};
}

StageDeclaration backproject() {
  return {.name = "backproject",
          .summary = "Smears each view back across the image, in parallel-beam geometry.",
          .definition =
              "out[z, j, i] = sum over views of input[view, z, center + x cos(a) - y sin(a)],\n"
              "with a the view's angle, x = i - (size - 1)/2 and y = j - (size - 1)/2. Values\n"
              "between columns are interpolated linearly. Columns beyond the detector, and values\n"
              "that are not finite, count as 0. There is no weight or scale: see fbp_filter.",
          .inputs = {scan_port()},
          .outputs = {{"output", "A volume, (z, y, x), centred on the axis."}},
          .parameters = {{.name = "center",
                          .automatic = "the detector's middle",
                          .least = -1e6,
                          .most = 1e6,
                          .unit = "0-based column",
                          .help = "Where the rotation axis meets the detector."},
                         {.name = "size",
                          .type = ParameterType::integer,
                          .automatic = "the detector's width",
                          .least = 1,
                          .most = 65536,
                          .unit = "pixels",
                          .help = "The width and height of each slice."}},
          .counters = {not_finite()},
          .derive = derive_backproject};
}

}  // namespace

Names scan_axes(int rank) {
  return rank == 2 ? Names{"angle", "column"} : Names{"angle", "row", "column"};
}

StageDeclaration declaration_of(const std::string& kind) {
  const std::vector<StageDeclaration> all = parallel_stages();
  return *find_named(all, kind);
}

std::vector<StageDeclaration> parallel_stages() {
  std::vector all{flat_field(),  minus_log(),  remove_stripes(),
                  find_center(), fbp_filter(), backproject()};
  for (StageDeclaration& stage : all) {
    stage.family = "tomography";
    stage.float32_on_gpu = true;
  }
  return all;
}

}  // namespace lockstep::ct
