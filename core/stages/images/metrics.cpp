#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {
namespace {

void require_same_shape(const InputSpecs& inputs, const char* other) {
  if (inputs.at(other).shape() == inputs.at("input").shape()) return;
  throw InputError(fmt::format("its {}, {}, must have the shape of its input, {}", other,
                               describe(inputs.at(other)), describe(inputs.at("input"))));
}

StageExample metrics_example(Draw& draw) {
  StageExample example = on_images(draw, {}, 7);
  example.inputs["truth"] = draw.plain(example.inputs["input"].spec(), 0, draw.scale());
  return example;
}

}  // namespace

StageDeclaration metrics() {
  return {
      .name = "metrics",
      .summary = "Scores a result against the truth.",
      .definition =
          "nrmse = ||input - truth|| / ||truth||, and psnr = 10 log10(range^2 / the mean\n"
          "squared difference). ssim is the mean, over every window of 7 pixels a side\n"
          "that fits, of\n"
          "  (2 ma mb + c1) (2 cab + c2) / ((ma^2 + mb^2 + c1) (caa + cbb + c2)),\n"
          "where m are the window's means, c its sample covariances, c1 = (0.01 range)^2\n"
          "and c2 = (0.03 range)^2, as in scikit-image.",
      .citations =
          {"Wang, Bovik, Sheikh and Simoncelli (2004), IEEE Trans. Image Process. 13, 600"},
      .inputs = {{"input", "The images to score."}, {"truth", "The truth, of the same shape."}},
      .outputs = {port("nrmse", Port::Role::auxiliary,
                       "The normalised RMS error, where 0 is best."),
                  port("psnr", Port::Role::ratio, "The peak signal-to-noise ratio, in decibels."),
                  port("ssim", Port::Role::ratio, "The structural similarity, where 1 is best.")},
      .parameters = {real("range", "the truth's greatest less its least", {0},
                          "The range of possible values."),
                     dimensions()},
      .example = metrics_example,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        require_same_shape(inputs, "truth");
        const Volumes shape = volumes_of(inputs.at("input"), parameters);
        if (shape.height < 7 || shape.width < 7 || shape.depth < shape.along_z(7))
          throw InputError("ssim needs 7 pixels along each axis, but its input is " +
                           describe(inputs.at("input")));
        return Derivation{.outputs = {scalar(), scalar(), scalar()},
                          .scratch = {.shared = 20 * shape.size()}};
      }};
}

}  // namespace lockstep::images
