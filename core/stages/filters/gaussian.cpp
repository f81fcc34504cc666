#include "core/stages/filters/gaussian.hpp"

#include <algorithm>

#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {

Derivation derive_gaussian(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  double sigma = parameters.real("sigma");
  if (images::volumes_of(spec, parameters).dimensions == 3)
    sigma = std::max(sigma, images::sigma_along_z(spec, parameters));
  Derivation derived = derive_filter(inputs, parameters, static_cast<Index>(4 * sigma) + 1);
  derived.scratch = {};  // The filter is separable, and copies no band of rows.
  if (parameters.has("sigma_z") && images::volumes_of(spec, parameters).dimensions < 3)
    derived.warnings.emplace_back(
        "sigma_z has no effect, as it works on each image; set dimensions to 3 for volumes");
  return derived;
}

std::vector<ParameterDeclaration> blur_parameters() {
  return {real("sigma", 1.0, {0.1, 250}, "The standard deviation.", "pixels"), images::sigma_z(),
          border(), images::dimensions()};
}

StageExample gaussian_example(Draw& draw) {
  return on_images(draw, {{"sigma", draw.real(0.5, 5)}, {"border", any_border(draw)}});
}

StageDeclaration gaussian() {
  return around_missing(
      {.name = "gaussian",
       .summary = "Blurs with a Gaussian.",
       .definition = "Convolve along each axis in turn, the last one last, with exp(-n^2/(2\n"
                     "sigma^2)) for |n| <= floor(4 sigma + 1/2), scaled to sum to 1.",
       .inputs = {images::images_port()},
       .outputs = {{"output", "The blurred images."}},
       .parameters = blur_parameters(),
       .example = gaussian_example,
       .derive = derive_gaussian});
}

}  // namespace lockstep::filters
