#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_line_integrals(const InputSpecs& inputs, const Parameters& parameters) {
  // A sinogram always has flats, from its edges, so those say nothing of what it holds.
  InputSpecs telling = inputs;
  if (inputs.contains("flats") && inputs.at("flats").attributes[attribute::unit] == open_beam_unit)
    telling.erase("flats");
  const ArraySpec& scan = inputs.at("input");
  Derivation derived{
      .outputs = {scan}, .splits = leading_splits(scan, scan.rank()), .unread = {"flats", "darks"}};
  if (what_it_holds(telling, parameters) == ScanQuantity::counts) {
    derived = flat_field().derive(inputs, {{{"holds", "counts"}}});
  }
  derived.outputs[0].attributes.set(attribute::unit, "line integral");
  return derived;
}

StageExample line_integrals_example(Draw& draw) {
  const ArraySpec scan = any_beam(draw, 20, 200);
  if (draw.integer(0, 2) == 0)
    return {{{"input", draw.array(scan)}}, {{"holds", "line-integrals"}}};
  const ArraySpec frames{.axes = {{"frame", draw.size(5)}, scan.axes[1], scan.axes[2]}};
  const double unit = draw.scale();
  return {{{"input", draw.plain(scan, 0.1 * unit, 0.5 * unit)},
           {"flats", draw.plain(frames, 0.6 * unit, unit)},
           {"darks", draw.plain(frames, 0, 0.05 * unit)}},
          {}};
}

}  // namespace

ScanQuantity what_it_holds(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = inputs.at("input");
  const ScanQuantity stated = stated_holding(scan, parameters);
  return stated == ScanQuantity::unsure && (inputs.contains("flats") || is_integer(scan.dtype))
             ? ScanQuantity::counts
             : stated;
}

void refuse_counts(double largest) {
  throw InputError(
      fmt::format("its input has no unit and no flats, and at up to {:g} it is no line integrals; "
                  "if it is counts, set holds to counts, or give flats with --input flats=FILE",
                  largest));
}

StageDeclaration line_integrals() {
  return {
      .name = "line_integrals",
      .summary = "Turns counts or transmission into line integrals, and leaves those as they are.",
      .definition = fmt::format(
          "Counts go through `flat_field` and `minus_log`, and transmission through\n"
          "`minus_log`, with a floor of {:g}. The parameter `holds` says which the input\n"
          "is, or else the scan's unit does. A scan with no unit is counts if it has\n"
          "integers or flats. Otherwise it is line integrals, and a value above {:g} is\n"
          "an error.",
          least_transmission, deepest_line_integral),
      .inputs = {{"input", "Frames; the last two axes are the detector's."},
                 {"flats", "Open-beam frames; by default the scan's own.", true},
                 {"darks", "Frames with no beam; by default the scan's own, or 0.", true}},
      .outputs = {{"output", "Line integrals."}},
      .parameters = {choice("holds", {"automatic", "counts", "transmission", "line-integrals"},
                            "The quantity in the input."),
                     flat_average(), flat_frames()},
      .counters = {{"dead_pixels",
                    "{} detector pixels have a flat at or below the dark; they give 0", true},
                   {"floored", "{} values are below the least transmission, and are raised to it"},
                   {"not_finite", "{} values are NaN or infinite; they give 0"}},
      .comparison = {.nudges = 2},
      .float32_on_gpu = true,
      .example = line_integrals_example,
      .derive = derive_line_integrals};
}

}  // namespace lockstep::ct
