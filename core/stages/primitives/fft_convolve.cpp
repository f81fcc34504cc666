#include "core/stages/primitives/fft_convolve.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"

namespace lockstep {

Index fast_fft_length(Index least) {
  if (least == 1) return 1;
  for (Index length = least + least % 2;; length += 2) {
    Index rest = length;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

namespace primitives {
namespace {

Volumes along_last(const ArraySpec& spec, int axes) {
  Volumes shape{1, axes > 2 ? spec.extent(-3) : 1, axes > 1 ? spec.extent(-2) : 1, spec.extent(-1),
                std::max(axes, 2)};
  return shape.times(spec.size() / shape.voxels());
}

Derivation derive_fft_convolve(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const ArraySpec& weights = inputs.at("weights");
  if (weights.rank() < 1 || weights.rank() > std::min(3, spec.rank())) {
    throw InputError(
        fmt::format("its weights, {}, must have one to three axes, and no more than {}",
                    describe(weights), describe(spec)));
  }
  std::vector<Split> splits = leading_splits(spec, spec.rank() - weights.rank());
  for (Split& split : splits) split.first_input_only = true;
  const Volumes grid = convolution_grid(inputs, parameters).grid;
  return {.outputs = {spec},
          .mixed_axes = last_axes(spec, weights.rank()),
          .splits = splits,
          .scratch = transform_scratch(grid.longest(), 16 * (grid.size() + grid.voxels()))};
}

StageExample fft_convolve_example(Draw& draw) {
  return {{{"input", draw.images()},
           {"weights", draw.plain(image_spec({draw.size(30), draw.size(30)}), -0.5, 1)}},
          {{"mode", draw.one_of({"convolution", "correlation"})},
           {"border", draw.one_of({"constant", "wrap"})}}};
}

}  // namespace

ConvolutionGrid convolution_grid(const InputSpecs& inputs, const Parameters& parameters) {
  const int axes = inputs.at("weights").rank();
  const Volumes image = along_last(inputs.at("input"), axes);
  const Volumes weights = along_last(inputs.at("weights"), axes);
  Volumes grid = image;
  for (const auto extent : {&Volumes::depth, &Volumes::height, &Volumes::width}) {
    // What wraps around then falls on the zeros.
    if (weights.*extent > 1 && parameters.choice("border") == "constant")
      grid.*extent = fast_fft_length(image.*extent + weights.*extent / 2);
  }
  return {image, weights, grid};
}

StageDeclaration fft_convolve() {
  return {
      .name = "fft_convolve",
      .summary = "Convolves each line, image or volume with large weights, by FFT.",
      .definition =
          "The sums are those of `convolve`, along up to three axes. Each mode is the exact\n"
          "transpose of the other. One value that is not finite spoils its whole line,\n"
          "image or volume.",
      .inputs = {{"input", "Lines, images or volumes."},
                 {"weights", "Weights for the last one, two or three axes."}},
      .outputs = {{"output", "The filtered array."}},
      .parameters = {choice("mode", {"convolution", "correlation"},
                            "Whether the weights are flipped (convolution) or not (correlation)."),
                     choice("border", {"constant", "wrap"},
                            "What lies beyond the edges: zeros, or the other side.")},
      .comparison = {.transform = true},
      .example = fft_convolve_example,
      .derive = derive_fft_convolve};
}

}  // namespace primitives
}  // namespace lockstep
