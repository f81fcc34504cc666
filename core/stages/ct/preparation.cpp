#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/ct/align_axis.hpp"
#include "core/stages/ct/beam_decay.hpp"
#include "core/stages/ct/find_axis.hpp"
#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/remove_rings.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/ct/stages.hpp"

namespace lockstep::ct {
namespace {

using namespace declare;

StageDeclaration scan_geometry() {
  return {.name = "scan_geometry",
          .summary = "Says where a scan's source and detector were.",
          .definition =
              "The values pass unchanged. What is set here replaces what the file says, and the "
              "stages\n"
              "below read it. See ct.md for the conventions.",
          .inputs = {{"input", "A scan, (angle, row, column)."}},
          .outputs = {{"output", "The scan, with its geometry."}},
          .parameters = beam_parameters(),
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec scan = with_beam(scan_of(inputs), parameters);
            if (scan.attributes[attribute::geometry].empty())
              throw InputError(
                  "the scan does not say its beam; set beam to parallel, fan or cone, as in --set "
                  "geometry.beam=fan");
            return Derivation{.outputs = {scan}, .splits = leading_splits(scan, 2)};
          }};
}

Derivation derive_line_integrals(const InputSpecs& inputs, const Parameters& parameters) {
  // A sinogram always has flats, from its edges, so those say nothing of what it holds.
  InputSpecs telling = inputs;
  if (inputs.contains("flats") && inputs.at("flats").attributes[attribute::unit] == open_beam_unit)
    telling.erase("flats");
  const ArraySpec& scan = inputs.at("input");
  Derivation derived{
      .outputs = {scan}, .splits = leading_splits(scan, scan.rank()), .unread = {"flats", "darks"}};
  if (what_it_holds(telling, parameters) == Holds::counts) {
    derived = find_stage("flat_field").derive(inputs, {{{"holds", "counts"}}});
  }
  derived.outputs[0].attributes.set(attribute::unit, "line integral");
  return derived;
}

StageDeclaration line_integrals() {
  return {
      .name = "line_integrals",
      .summary = "Turns counts or transmission into line integrals, and leaves those as they are.",
      .definition = fmt::format(
          "Counts go through flat_field and minus_log, and transmission through minus_log, with a\n"
          "floor of {:g}. Unless `holds` says which it is, the scan's unit does. With no unit, it "
          "is\n"
          "counts if it has integers or flats, and otherwise line integrals, of which one above "
          "{:g} is\n"
          "an error.",
          least_transmission, deepest_line_integral),
      .inputs = {{"input", "Frames; the last two axes are the detector's."},
                 {"flats", "Open-beam frames; by default the scan's own.", true},
                 {"darks", "Frames with no beam; by default the scan's own, or 0.", true}},
      .outputs = {{"output", "Line integrals."}},
      .parameters = {choice("holds", {"automatic", "counts", "transmission", "line-integrals"},
                            "What the input is."),
                     flat_average(), flat_frames()},
      .counters = {{"dead_pixels",
                    "{} detector pixels have a flat at or below the dark; they give 0", true},
                   {"floored", "{} values are below the least transmission, and are raised to it"},
                   {"not_finite", "{} values are NaN or infinite; they give 0"}},
      .comparison = {.nudges = 2},
      .derive = derive_line_integrals};
}

StageDeclaration remove_large_stripes() {
  return {
      .name = "remove_large_stripes",
      .summary = "Repairs dead columns, and levels stripes that are too wide for remove_stripes.",
      .definition =
          "In each row's sinogram, sum each column's steps from view to view. A column is dead if "
          "that\n"
          "is over `ratio` times the median of 11 columns on both sides of it, or under 1 / (5 "
          "ratio)\n"
          "of both; it is interpolated linearly from the nearest live ones. Among those, a jump is "
          "a\n"
          "slope of the columns' means less the median of 5. A stripe begins at a jump of over "
          "`snr`\n"
          "times the median of 31 changes of slope, and ends within `size` columns at the first "
          "jump\n"
          "that cancels two thirds of it; the mean of their sizes is taken off, but a\n"
          "stripe of one column counts as dead. Values that are "
          "not\n"
          "finite count as 0.",
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "The scan without those stripes."}},
      .parameters = {integer("size", 40.0, {1, 10000}, "The widest stripe.", "columns"),
                     real("snr", 10.0, {1, 1e9},
                          "Lower finds fainter stripes, and more that are none."),
                     real("ratio", 2.0, {1.01, 1e9}, "Likewise, for dead columns.")},
      .comparison = {.rule = Comparison::Rule::exact},
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        return Derivation{.outputs = {scan_of(inputs)}, .splits = {{"row", "row"}}};
      }};
}

void require_likely_units(const std::map<std::string, double>& known) {
  for (const auto& [name, unit, least, most] : {std::tuple("energy", "keV", 0.1, 500.0),
                                                {"pixel", "mm", 2e-6, 0.25},
                                                {"distance", "mm", 0.0, 5e4}}) {
    const double value = known.at(name);
    if (value >= least && value <= most) continue;
    throw InputError(
        fmt::format("its {0}, {1:g} {2}, is beyond what phase contrast has ({3:g} to {4:g}); is it "
                    "in another unit? "
                    "Give it in {2} with --set paganin.{0}=NUMBER, or set units to trusted",
                    name, value, unit, least, most));
  }
}

StageDeclaration paganin() {
  constexpr const char* own = "the scan's own";
  return {
      .name = "paganin",
      .summary = "Retrieves the phase of an object of one material, from one distance.",
      .definition =
          "Pad each frame by repeating its edges, to fbp_filter's length along both axes. Divide "
          "its\n"
          "DFT by 1 + pi wavelength distance delta_beta |f|^2, with f in cycles a millimetre, "
          "transform\n"
          "back and crop (Paganin et al., 2002). Values that are not finite count as 1.",
      .inputs = {{"input", "Transmission, (angle, row, column)."}},
      .outputs = {{"output", "The transmission at no distance, for minus_log."}},
      .parameters = {real("delta_beta", 200.0, {0, 1e9},
                          "The material's ratio of refraction to absorption. More is smoother."),
                     real("energy", own, {1e-3, 1e6}, "Of the X-rays.", "keV"),
                     real("distance", own, {0, 1e9},
                          "From the object to the detector; in a cone, over the magnification.",
                          "mm"),
                     real("pixel", own, {1e-9, 1e9}, "A pixel's side, at the object.", "mm"),
                     added(choice("units", {"checked", "trusted"},
                                  "Checked, an energy, pixel or distance that must be in another "
                                  "unit is refused."),
                           "trusted")},
      .comparison = {.transform = true},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        ArraySpec scan = scan_of(inputs);
        paganin_blur(scan, parameters);
        if (scan.attributes[attribute::unit] == "line integral")
          throw InputError(
              "it takes counts or transmission, so it goes before minus_log, and its input is line "
              "integrals");
        if (scan.axes[2].spacing == 0)
          scan.axes[1].spacing = scan.axes[2].spacing = parameters.real("pixel");
        // A thread takes a view, padded to twice its sides.
        const Index height = padded_length(scan.extent(1));
        const Index width = padded_length(scan.extent(2));
        Scratch scratch = transform_scratch(std::max(height, width), 4 * height * width);
        scratch.per_thread += 12 * height * width;
        scratch.most_threads = scan.extent(0);
        return Derivation{.outputs = {scan},
                          .mixed_axes = {1, 2},
                          .splits = leading_splits(scan, 1),
                          .scratch = scratch};
      }};
}

Derivation derive_stitch(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  ArraySpec scan = scan_with_angles(inputs);
  const std::vector<double> angles = scan.attributes[attribute::angles];
  if (scan.attributes[attribute::geometry] == "fan" ||
      scan.attributes[attribute::geometry] == "cone")
    throw InputError("it is for a parallel beam; for others, fdk_filter has detector = \"offset\"");
  if (const SortedAngles orbit(angles); !orbit.is_closed())
    throw InputError(fmt::format("it takes a whole turn, but the views span {:.4g} degrees",
                                 orbit.span() / degree));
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

StageDeclaration stitch_360() {
  return {.name = "stitch_360",
          .summary = "Joins opposite views of a parallel scan whose axis is near one edge.",
          .definition =
              "Each view of the first half turn gets twice the columns, with the axis in their "
              "middle.\n"
              "At u from the axis it is the weighted mean of that view at center + u and the view "
              "half a\n"
              "turn on at center - u, both interpolated linearly. A weight is one more than the "
              "distance\n"
              "to the nearer end column, or 0 beyond that; with none, the value is 0. Values that "
              "are not\n"
              "finite count as 0.",
          .inputs = {{"input", "Line integrals over a whole turn, (angle, row, column)."}},
          .outputs = {{"output", "A scan over half a turn."}},
          .parameters = {center_parameter()},
          .derive = derive_stitch};
}

StageDeclaration find_fan_center() {
  StageDeclaration stage = declaration_of("find_center");
  stage.name = "find_fan_center";
  stage.summary = "Finds the rotation axis of a fan or cone scan.";
  stage.definition =
      "The ray at an angle g from the axis comes back, at -g, in the view pi - 2g further on. In\n"
      "the row that is level with the source, pair each value a of up to 48 views with that b,\n"
      "interpolated linearly between views, for candidates in steps of half a column. Over n "
      "pairs,\n"
      "  cost = (sum (a - b)^2 + d) / (sum (a^2 + b^2) - (sum (a + b))^2 / 2n + d),\n"
      "with d = 1e-4 sum (a^2 + b^2); it is 1 if that is 0. The centre is then as in find_center.\n"
      "Values that are not finite count as 0.";
  stage.inputs[0].help = "Line integrals with their geometry, over more than half a turn.";
  stage.parameters.resize(1);
  std::erase_if(stage.counters, [](const Counter& counter) { return counter.name == "odd_views"; });
  stage.derive = [parallel = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    const ArraySpec& scan = scan_with_angles(inputs);
    const Conjugates conjugates = conjugates_of(scan);
    if (conjugates.views.empty()) {
      throw InputError(
          fmt::format("the views span {:.4g} degrees, and finding the axis takes over 180; check "
                      "the angles, or "
                      "skip this stage and give the centre as a number",
                      SortedAngles(scan.attributes[attribute::angles]).span() / degree));
    }
    Derivation derived = parallel(inputs, parameters);
    derived.picks = {1, {conjugates.row}};
    derived.scratch.shared = 5000 * scan.extent(2);  // The tables of the candidates' rays.
    return derived;
  };
  return stage;
}

StageDeclaration circular_mask() {
  return {.name = "circular_mask",
          .summary = "Blanks the corners of each slice, which not every view sees.",
          .definition =
              "A pixel becomes `value` if it is further from the image's middle than `radius` "
              "times half\nthe shorter side.",
          .inputs = {{"input", "Images."}},
          .outputs = {{"output", "The same, blanked."}},
          .parameters = {real("radius", 1.0, {0, 2}, "1 touches the nearer edges."),
                         real("value", 0.0, {-1e30, 1e30}, "Outside.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& images = inputs.at("input");
            if (images.rank() < 2)
              throw InputError("it takes images, but its input is " + describe(images));
            Derivation derived{.outputs = {images},
                               .splits = leading_splits(images, images.rank() - 2),
                               .integers = Integers::compared};
            if (images.dtype == DType::float64)
              derived.corrections = {{1, "it keeps float64, which it rounded to float32"}};
            return derived;
          }};
}

}  // namespace

Holds stated_holding(const ArraySpec& scan, const Parameters& parameters) {
  const std::string said = parameters.has("holds") && parameters.choice("holds") != "automatic"
                               ? parameters.choice("holds")
                               : lower_case(scan.attributes[attribute::unit]);
  if (said.starts_with("line")) return Holds::line_integrals;
  if (said == "transmission") return Holds::transmission;
  return said == "counts" ? Holds::counts : Holds::unsure;
}

Holds what_it_holds(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = inputs.at("input");
  const Holds stated = stated_holding(scan, parameters);
  return stated == Holds::unsure && (inputs.contains("flats") || is_integer(scan.dtype))
             ? Holds::counts
             : stated;
}

void refuse_counts(double largest) {
  throw InputError(
      fmt::format("its input has no unit and no flats, and at up to {:g} it is no line integrals; "
                  "if it is counts, "
                  "set holds to counts, or give flats with --input flats=FILE",
                  largest));
}

Blur paganin_blur(const ArraySpec& scan, const Parameters& parameters) {
  constexpr double millimetres_by_kev = 1.23984198e-6;
  std::map<std::string, double> known;
  if (const auto energy = scan.attributes[attribute::energy]) known["energy"] = *energy;
  if (const auto distance = scan.attributes[attribute::distance]) known["distance"] = *distance;
  if (scan.axes[2].spacing > 0) known["pixel"] = scan.axes[2].spacing;
  Names missing;
  for (const char* name : {"energy", "distance", "pixel"}) {
    if (parameters.has(name)) known[name] = parameters.real(name);
    if (!known.contains(name)) missing.emplace_back(name);
  }
  if (!missing.empty())
    throw InputError(
        fmt::format("the scan does not say its {}; set that here, as in --set paganin.{}=NUMBER",
                    join(missing), missing.front()));
  if (parameters.choice("units") == "checked") require_likely_units(known);
  const double area = std::numbers::pi * millimetres_by_kev / known["energy"] * known["distance"] *
                      parameters.real("delta_beta");
  const double height =
      parameters.has("pixel") || scan.axes[1].spacing == 0 ? known["pixel"] : scan.axes[1].spacing;
  return {area / (known["pixel"] * known["pixel"]), area / (height * height)};
}

std::vector<StageDeclaration> preparation_stages() {
  std::vector all =
      family("preparing scans", {scan_geometry(), line_integrals(), find_beam_decay(),
                                 remove_beam_decay(), remove_rings(), remove_large_stripes(),
                                 normalize_stripes(), wavelet_stripes(), paganin(), stitch_360(),
                                 find_axis(), align_axis(), find_fan_center(), circular_mask()});
  for (StageDeclaration& stage : all) stage.float32_on_gpu = stage.name != "circular_mask";
  return all;
}

}  // namespace lockstep::ct
