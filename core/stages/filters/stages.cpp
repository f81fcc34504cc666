#include "core/stages/filters/stages.hpp"

#include <bit>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/filters/border.hpp"

namespace lockstep::filters {
namespace {

using namespace declare;
using images::dimensions;
using images::images_port;

template <Integers Treatment>
Derivation derive_median(const InputSpecs& inputs, const Parameters& parameters) {
  const Index side = parameters.integer("size");
  Derivation derived = derive_filter(inputs, parameters, side / 2);
  derived.integers = Treatment;
  // A selection network, of about n log^2 n comparisons, is run on the windows of 64 pixels.
  const Index window = side * side * (derived.mixed_axes.size() == 3 ? side : 1);
  const Index levels = std::bit_width(static_cast<std::uint64_t>(window));
  derived.scratch.shared = 8 * window * levels * levels;
  derived.scratch.per_thread += window * 64 * 4;
  return derived;
}

Derivation derive_gaussian(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  double sigma = parameters.real("sigma");
  if (images::volumes_of(spec, parameters).dimensions == 3)
    sigma = std::max(sigma, images::sigma_along_z(spec, parameters));
  Derivation derived = derive_filter(inputs, parameters, static_cast<Index>(4 * sigma) + 1);
  derived.scratch = {};  // It is separable, and needs no band.
  return derived;
}

ParameterDeclaration window_size() {
  return odd_size("size", 3, {3, 15}, "The side of the window.");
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
                         added(choice("applies", {"always", "unless-logged"},
                                      "A threshold in transmission does not suit line integrals, "
                                      "which can pass unchanged."),
                               "always"),
                         window_size(),
                         border(),
                         dimensions()},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = derive_median<Integers::picked>};
}

StageDeclaration median() {
  return {.name = "median",
          .summary = "Takes the median of a square or cubic window.",
          .definition =
              "out = the middle one of the values in the window centred on the pixel, in IEEE 754\n"
              "total order (-0 below +0; NaN beyond the infinity of its sign).",
          .inputs = {images_port()},
          .outputs = {{"output", "The filtered images."}},
          .parameters = {window_size(), border(), dimensions()},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = derive_median<Integers::ranked>};
}

std::vector<ParameterDeclaration> blur_parameters() {
  return {real("sigma", 1.0, {0.1, 250}, "The standard deviation.", "pixels"), images::sigma_z(),
          border(), dimensions()};
}

StageDeclaration gaussian() {
  return {.name = "gaussian",
          .summary = "Blurs with a Gaussian.",
          .definition =
              "Convolve along each axis in turn, the last one last, with exp(-n^2/(2 sigma^2))\n"
              "for |n| <= floor(4 sigma + 1/2), scaled to sum to 1.",
          .inputs = {images_port()},
          .outputs = {{"output", "The blurred images."}},
          .parameters = blur_parameters(),
          .derive = derive_gaussian};
}

StageDeclaration unsharp() {
  std::vector parameters = blur_parameters();
  parameters.insert(parameters.begin(), real("amount", 1.0, {0, 100}, "How much detail is added."));
  return {.name = "unsharp",
          .summary = "Sharpens by unsharp masking.",
          .definition = "out = input + amount (input - `gaussian` of it).",
          .inputs = {images_port()},
          .outputs = {{"output", "The sharpened images."}},
          .parameters = parameters,
          .derive = derive_gaussian};
}

StageDeclaration gradient_magnitude() {
  return {.name = "gradient_magnitude",
          .summary = "Finds edges, by Sobel's operator.",
          .definition =
              "The root of the sum of squares, over the axes, of the correlation with (-1, 0, 1) "
              "along\n"
              "that axis and (1, 2, 1) along the others, as scipy.ndimage.sobel takes it.",
          .inputs = {images_port()},
          .outputs = {{"output", "8 times the slope, or 32 times in volumes."}},
          .parameters = {border(), dimensions()},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            return derive_filter(inputs, parameters, 1);
          }};
}

StageDeclaration bandpass() {
  return {.name = "bandpass",
          .summary = "Keeps structures between two sizes, in Fourier space.",
          .definition =
              "The spectrum is multiplied by G(small) (1 - G(large)), where G(s) = exp(-2 pi^2 s^2 "
              "f^2) at\n"
              "f cycles a pixel, as in scipy.ndimage.fourier_gaussian. Opposite edges are joined; "
              "`pad` parts them.",
          .inputs = {images_port()},
          .outputs = {{"output", "The filtered images, whose mean is 0."}},
          .parameters = {real("small", 1.0, {0, 1e6}, "Finer detail is smoothed away.", "pixels"),
                         real("large", 20.0, {0.1, 1e6}, "Broader shading is removed.", "pixels"),
                         dimensions()},
          .comparison = {.transform = true},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            if (parameters.real("small") >= parameters.real("large"))
              throw InputError("small must be below large");
            const Volumes shape = images::volumes_of(spec, parameters);
            return Derivation{.outputs = {spec},
                              .mixed_axes = last_axes(spec, shape.dimensions),
                              .scratch = transform_scratch(shape.longest(), 4 * spec.size())};
          }};
}

StageDeclaration by_shape(StageDeclaration stage, double size) {
  stage.inputs = {images_port()};
  stage.outputs = {{"output", "The filtered images."}};
  stage.parameters.insert(
      stage.parameters.end(),
      {odd_size("size", size, {1, 501}, "The window's width."),
       choice("shape", {"box", "ball"},
              "A ball holds what lies within (size - 1) / 2; a box is quicker."),
       border(), dimensions()});
  stage.comparison.rule = Comparison::Rule::exact;
  stage.derive = [](const InputSpecs& inputs, const Parameters& parameters) {
    const Index side = parameters.integer("size");
    Derivation derived = derive_filter(inputs, parameters, side - 1);
    // It goes twice, by half of that reach, and lists the window's chords.
    derived.scratch = derive_filter(inputs, parameters, side / 2).scratch;
    derived.scratch.shared = 48 * side * (derived.mixed_axes.size() == 3 ? side : 1);
    derived.scratch.per_thread *= 2;
    derived.integers = parameters.has("op") ? Integers::ranked : Integers::compared;
    return derived;
  };
  return stage;
}

StageDeclaration morphology() {
  return by_shape(
      {.name = "morphology",
       .summary = "Erodes, dilates, opens or closes a mask or a grey image.",
       .definition = "erode takes the least in the window and dilate the greatest, in the order of "
                     "`median`.\n"
                     "open erodes and then dilates; close dilates and then erodes.",
       .parameters = {choice("op", {"open", "close", "erode", "dilate"}, "The operation.")}},
      3);
}

StageDeclaration top_hat() {
  return by_shape(
      {.name = "top_hat",
       .summary = "Removes an uneven background.",
       .definition =
           "out = input - its opening (bright), or its closing - input (dark), as in `morphology`.",
       .parameters = {choice("objects", {"bright", "dark"},
                             "What is kept, if it is narrower than the window.")}},
      51);
}

}  // namespace

ParameterDeclaration border(const char* preset) {
  return {.name = "border",
          .type = ParameterType::choice,
          .default_value = preset,
          .choices = {border_names.begin(), border_names.end()},
          .help = "What lies beyond the edge, as in SciPy; constant is 0."};
}

bool spares_outliers(const ArraySpec& spec, const Parameters& parameters) {
  return parameters.choice("applies") != "always" && ct::is_logged(spec, {});
}

Derivation derive_filter(const InputSpecs& inputs, const Parameters& parameters, Index radius) {
  const ArraySpec& spec = inputs.at("input");
  const Volumes shape = images::volumes_of(spec, parameters);
  Derivation result = images::derive_by_volume(spec, shape);
  // A thread copies a band of rows, with all that lies within the radius of them.
  const Index rows = std::min(shape.height, std::clamp<Index>(4 * radius, 16, 64));
  result.scratch = {.per_thread = 4 * (2 * shape.along_z(radius) + 1) * (rows + 2 * radius) *
                                  (shape.width + 2 * radius),
                    .most_threads = shape.count * shape.depth * ((shape.height + rows - 1) / rows)};
  if (border_named(parameters.choice("border")) == Border::wrap) return result;
  for (const int axis : result.mixed_axes)
    result.splits.push_back({spec.axes[axis].name, spec.axes[axis].name, radius});
  return result;
}

std::vector<StageDeclaration> stages() {
  return family("filters",
                {remove_outliers(), median(), around_missing(gaussian()), around_missing(unsharp()),
                 around_missing(gradient_magnitude()), around_missing(bandpass()),
                 around_missing(morphology()), around_missing(top_hat())});
}

}  // namespace lockstep::filters
