#include <fmt/format.h>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_flat_field(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec scan = inputs.at("input");
  if (is_normalized(scan, parameters))
    return {.outputs = {scan},
            .splits = leading_splits(scan, scan.rank()),
            .unread = {"flats", "darks"}};
  if (!inputs.contains("flats"))
    throw InputError(
        "its input has no flats; give them with --input flats=FILE, or one white level with "
        "--input flats=NUMBER. If it is not counts, say so with --set scan.unit=transmission or "
        "--set scan.unit=line-integrals");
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
                                           scan.extent(-2) * scan.extent(-1)}};
  // Each frame is corrected by the mean of all flats and darks.
  for (int axis = 0; axis < scan.rank() - 2; ++axis) derived.splits[axis].first_input_only = true;
  return derived;
}

StageExample flat_field_example(Draw& draw) {
  const Array frames = any_scan(draw);
  const ArraySpec spec{
      .axes = {{"frame", draw.size(20)}, frames.spec().axes[1], frames.spec().axes[2]}};
  const double unit = draw.scale();
  return {{{"input", frames},
           {"flats", draw.plain(spec, 0.6 * unit, unit)},
           {"darks", draw.plain(spec, 0, 0.05 * unit)}},
          {}};
}

}  // namespace

ParameterDeclaration flat_average() {
  return added(choice("average", {"robust", "mean"},
                      "How the flats and darks are averaged. The robust mean leaves out zingers, "
                      "which would become rings."),
               "mean");
}

ParameterDeclaration flat_frames() {
  return added(choice("frames", {"follow", "as-given"},
                      "Whether the flats and darks follow the scan through each bin, crop, flip, "
                      "pad and resize."),
               "as-given");
}

StageDeclaration flat_field() {
  return {
      .name = "flat_field",
      .summary = "Turns counts into transmission, using flat and dark frames.",
      .definition =
          "out = (input - D) / (F - D), where F and D are the means of the flat and dark\n"
          "frames at that pixel. A pixel is dead unless F - D is finite and above 1e-6\n"
          "|F|. Dead pixels, and results that are not finite, give 1.\n"
          "The robust mean suspects a pixel's brightest value (of 2 frames or more) or\n"
          "its two brightest (of 8 or more) of being zingers. With m and s the mean and\n"
          "standard deviation of the other values, a suspect v has the weight\n"
          "  2 - (v - m) / (5 s + 0.03 |m|), clamped to [0, 1].\n"
          "If there is only one other value, s is sqrt|m| + 0.05 |m|. With 8 flats or\n"
          "more, a pixel is also dead, as behind a slit, unless F - D is above 5 standard\n"
          "errors of m.\n"
          "If the flats were taken at several times, F is interpolated linearly between\n"
          "the mean of those before a view and the mean of those after it. An input that\n"
          "is already transmission or line integrals passes unchanged.",
      .inputs = {{"input", "Frames; the last two axes are the detector's."},
                 {"flats", "Open-beam frames; by default the scan's own.", true},
                 {"darks", "Frames with no beam; by default the scan's own, or 0.", true}},
      .outputs = {{"output", "Transmission."}},
      .parameters = {added(choice("holds", {"automatic", "counts"},
                                  "The quantity in the input. With automatic, its unit decides."),
                           "counts"),
                     flat_average(), flat_frames()},
      .counters = {{"dead_pixels",
                    "{} detector pixels have a flat at or below the dark (or one that is not "
                    "finite); their transmission is set to 1",
                    true},
                   {"not_finite", "{} values are NaN or infinite; their transmission is set to 1"}},
      .float32_on_gpu = true,
      .example = flat_field_example,
      .derive = derive_flat_field};
}

}  // namespace lockstep::ct
