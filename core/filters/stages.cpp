#include "core/filters/stages.hpp"

#include "core/error.hpp"
#include "core/filters/border.hpp"

namespace lockstep::filters {
namespace {

/// For a filter that reaches `radius` pixels along each of the last two axes.
Derivation derive_plane_filter(const InputSpecs& inputs, Index radius, bool wraps) {
  const ArraySpec& spec = inputs.at("input");
  if (spec.rank() < 2) throw InputError("it takes images, but its input is " + describe(spec));
  Derivation result{.outputs = {spec},
                    .mixed_axes = {spec.rank() - 2, spec.rank() - 1},
                    .splits = leading_splits(spec, spec.rank() - 2)};
  if (wraps) return result;
  for (const int axis : result.mixed_axes) {
    result.splits.push_back({spec.axes[axis].name, spec.axes[axis].name, radius});
  }
  return result;
}

bool wraps(const Parameters& parameters) {
  return border_named(parameters.choice("border")) == Border::wrap;
}

Derivation derive_median(const InputSpecs& inputs, const Parameters& parameters) {
  return derive_plane_filter(inputs, parameters.integer("size") / 2, wraps(parameters));
}

Derivation derive_gaussian(const InputSpecs& inputs, const Parameters& parameters) {
  const auto reach = static_cast<Index>(4 * parameters.real("sigma")) + 1;
  return derive_plane_filter(inputs, reach, wraps(parameters));
}

Port images_port() { return {"input", "Images; the last two axes are filtered."}; }

ParameterDeclaration window_size() {
  return {.name = "size",
          .type = ParameterType::odd_integer,
          .default_value = Index{3},
          .least = 3,
          .most = 15,
          .unit = "pixels",
          .help = "The side of the square window."};
}

StageDeclaration remove_outliers() {
  return {.name = "remove_outliers",
          .summary = "Replaces zingers by the median around them.",
          .definition =
              "With m the result of `median`, out = m where input - m >= threshold (bright),\n"
              "where m - input >= threshold (dark), or where either holds (both); elsewhere\n"
              "out = input. The threshold and the difference are rounded to the input's type.",
          .inputs = {images_port()},
          .outputs = {{"output", "The images without outliers."}},
          .parameters = {{.name = "threshold",
                          .default_value = 0.1,
                          .least = 0,
                          .unit = "in the input's unit",
                          .help = "How far from the median an outlier lies."},
                         {.name = "which",
                          .type = ParameterType::choice,
                          .default_value = "bright",
                          .choices = {"bright", "dark", "both"},
                          .help = "Zingers are bright in transmission; dead pixels are dark."},
                         window_size(),
                         border()},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = derive_median};
}

StageDeclaration median() {
  return {.name = "median",
          .summary = "Takes the median of a square window in each image.",
          .definition =
              "out = the middle one of the size x size values centred on the pixel, in IEEE 754\n"
              "total order (-0 below +0; NaN beyond the infinity of its sign).",
          .inputs = {images_port()},
          .outputs = {{"output", "The filtered images."}},
          .parameters = {window_size(), border()},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = derive_median};
}

StageDeclaration gaussian() {
  return {
      .name = "gaussian",
      .summary = "Blurs each image with a Gaussian.",
      .definition =
          "Convolve along the second last axis, then along the last, with exp(-n^2/(2 sigma^2))\n"
          "for |n| <= floor(4 sigma + 1/2), scaled to sum to 1.",
      .inputs = {images_port()},
      .outputs = {{"output", "The blurred images."}},
      .parameters = {{.name = "sigma",
                      .default_value = 1.0,
                      .least = 0.1,
                      .most = 250,
                      .unit = "pixels",
                      .help = "The standard deviation."},
                     border()},
      .derive = derive_gaussian};
}

}  // namespace

ParameterDeclaration border() {
  return {.name = "border",
          .type = ParameterType::choice,
          .default_value = "reflect",
          .choices = {border_names.begin(), border_names.end()},
          .help = "What lies beyond the edge, as in SciPy; constant is 0."};
}

std::vector<StageDeclaration> stages() {
  std::vector all{remove_outliers(), median(), gaussian()};
  for (StageDeclaration& stage : all) stage.family = "filters";
  return all;
}

}  // namespace lockstep::filters
