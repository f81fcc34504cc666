#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"

namespace lockstep::images {
namespace {

StageExample undo_drift_example(Draw& draw) {
  const Array frames = draw.images();
  return {
      {{"input", frames}, {"shifts", draw.plain(image_spec({frames.spec().extent(0), 2}), -5, 5)}},
      {{"border", any_border(draw)}}};
}

}  // namespace

Warp undo_drift_warp(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& spec = inputs.at("input");
  const ArraySpec& shifts = inputs.at("shifts");
  const int rank = shifts.rank() == 2 ? static_cast<int>(shifts.extent(1)) : 0;
  if (rank < 2 || rank > 3 || spec.rank() <= rank || shifts.extent(0) != spec.extent(0)) {
    throw InputError(fmt::format(
        "its shifts, {}, must have a row of y and x, or of z, y and x, for each frame of {}",
        describe(shifts), describe(spec)));
  }
  Warp warp{volumes_of(spec, rank), volumes_of(spec, rank)};
  warp.volumes_per_shift = warp.from.count / spec.extent(0);
  return warp;
}

StageDeclaration undo_drift() {
  return interpolating({.name = "undo_drift",
                        .summary = "Moves each frame back by its shift.",
                        .definition = "out[t, p] = input[t] at p + shifts[t], in every channel.",
                        .inputs = {{"input", "Frames along the first axis."},
                                   {"shifts", "The shift of each frame, from `find_drift`."}},
                        .parameters = {filters::border("nearest")},
                        .example = undo_drift_example,
                        .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
                          Derivation derived = derive_warp(
                              inputs.at("input"), undo_drift_warp(inputs, parameters), parameters);
                          derived.splits.clear();
                          return derived;
                        }});
}

}  // namespace lockstep::images
