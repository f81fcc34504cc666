#include <algorithm>
#include <numbers>
#include <tuple>

#include <fmt/format.h>

#include "core/array/selection.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

void require_likely_units(const std::map<std::string, double>& known) {
  for (const auto& [name, unit, least, most] : {std::tuple("energy", "keV", 0.1, 500.0),
                                                {"pixel", "mm", 2e-6, 0.25},
                                                {"distance", "mm", 0.0, 5e4}}) {
    const double value = known.at(name);
    if (value >= least && value <= most) continue;
    throw InputError(fmt::format(
        "its {0}, {1:g} {2}, is beyond what phase contrast has ({3:g} to {4:g}); is it in another "
        "unit? Give it in {2} with --set paganin.{0}=NUMBER, or set units to trusted",
        name, value, unit, least, most));
  }
}

StageExample paganin_example(Draw& draw) {
  return {parallel_example(draw, 180).inputs,
          {{"energy", 20.0}, {"distance", 10.0}, {"pixel", 0.002}}};
}

}  // namespace

PaganinCoefficients paganin_blur(const ArraySpec& scan, const Parameters& parameters) {
  constexpr double millimetres_by_kev = 1.23984198e-6;
  std::map<std::string, double> known;
  if (const auto energy = scan.attributes[attribute::energy]) known["energy"] = *energy;
  if (const auto distance = scan.attributes[attribute::distance]) known["distance"] = *distance;
  const double across = scan.attributes[attribute::column_step].value_or(1);
  const double down = scan.attributes[attribute::row_step].value_or(1);
  if (scan.axes[2].spacing > 0) known["pixel"] = scan.axes[2].spacing / across;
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
  const double height = parameters.has("pixel") || scan.axes[1].spacing == 0 ? known["pixel"] * down
                                                                             : scan.axes[1].spacing;
  const double width = known["pixel"] * across;
  return {area / (width * width), area / (height * height)};
}

StageDeclaration paganin() {
  constexpr const char* own = "the scan's own";
  return {.name = "paganin",
          .summary = "Retrieves the phase of an object of one material, from one distance.",
          .definition =
              "Pad each frame along both axes by repeating its edges, to the length that\n"
              "`fbp_filter` uses. Divide its DFT by\n"
              "  1 + pi wavelength distance delta_beta |f|^2,\n"
              "with f in cycles a millimetre. Then transform back and crop. Values that are\n"
              "not finite count as 1.",
          .citations = {"Paganin, Mayo, Gureyev, Miller and Wilkins (2002), J. Microsc. 206, 33"},
          .inputs = {{"input", "Transmission, (angle, row, column)."}},
          .outputs = {{"output", "The transmission at no distance, for minus_log."}},
          .parameters =
              {real("delta_beta", 200.0, {0, 1e9},
                    "The material's ratio of refraction to absorption. A larger one smooths more."),
               real("energy", own, {1e-3, 1e6}, "The energy of the X-rays.", "keV"),
               real("distance", own, {0, 1e9},
                    "The distance from the object to the detector. For a cone, divide it by the "
                    "magnification.",
                    "mm"),
               real("pixel", own, {1e-9, 1e9}, "A pixel's side, at the object.", "mm"),
               added(choice("units", {"checked", "trusted"},
                            "With checked, an energy, pixel or distance is refused if its value "
                            "can only be in another unit."),
                     "trusted")},
          .comparison = {.transform = true},
          .float32_on_gpu = true,
          .example = paganin_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            ArraySpec scan = scan_of(inputs);
            paganin_blur(scan, parameters);
            if (scan.attributes[attribute::unit] == "line integral")
              throw InputError(
                  "it takes counts or transmission, so it goes before minus_log, and its input is "
                  "line integrals");
            if (scan.axes[2].spacing == 0) {
              const double pixel = parameters.real("pixel");
              scan.axes[1].spacing = pixel * scan.attributes[attribute::row_step].value_or(1);
              scan.axes[2].spacing = pixel * scan.attributes[attribute::column_step].value_or(1);
            }
            // A thread takes a view, padded to twice its sides.
            const Index height = scan.extent(1) == 1 ? 1 : padded_length(scan.extent(1));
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

}  // namespace lockstep::ct
