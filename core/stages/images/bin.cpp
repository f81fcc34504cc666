#include <algorithm>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {
namespace {

Derivation derive_bin(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const Index factor = parameters.integer("factor");
  const Volumes shape = volumes_of(spec, parameters);
  if (std::min({shape.dimensions == 3 ? shape.depth : factor, shape.height, shape.width}) < factor)
    throw InputError(fmt::format("{} is smaller than one bin of {}", describe(spec), factor));
  const auto step = static_cast<double>(factor);
  return derive_resampled(
      spec, shape, [&](Index size) { return Resampling{(step - 1) / 2, step, size / factor}; });
}

StageExample bin_example(Draw& draw) {
  const Index factor = draw.integer(1, 4);
  return on_images(draw, {{"factor", factor}, {"op", draw.one_of({"mean", "sum"})}}, factor);
}

}  // namespace

StageDeclaration bin() {
  return {.name = "bin",
          .summary = "Combines neighbouring pixels into larger ones.",
          .definition =
              "Each output pixel is the mean or the sum of a square or cube of `factor`\n"
              "pixels a side. What is left over at the far edges is dropped.",
          .inputs = {images_port()},
          .outputs = {{"output", "The smaller images."}},
          .parameters = {integer("factor", 2.0, {1, 1000}, "The side of a bin.", "pixels"),
                         choice("op", {"mean", "sum"}, "How a bin's pixels are combined."),
                         dimensions()},
          .example = bin_example,
          .detector_change = same_on_flats,
          .derive = derive_bin};
}

}  // namespace lockstep::images
