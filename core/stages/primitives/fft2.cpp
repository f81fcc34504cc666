#include <algorithm>

#include "core/stages/declarations.hpp"
#include "core/stages/primitives/streamed_fft2.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_fft2(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& input = inputs.at("input");
  if (input.rank() < 1) throw InputError("it takes images, but its input is " + describe(input));
  ArraySpec spec{complex_of(input.dtype), input.axes,
                 input.attributes.only({"time", attribute::bart_dimensions.name})};
  const std::vector<int> axes = last_axes(spec, 2);
  for (const int transformed : axes) spec.axes[transformed].spacing = 0;
  const Index longest = std::max(spec.extent(axes.front()), spec.extent(-1));
  Derivation derived{.outputs = {spec},
                     .mixed_axes = axes,
                     .splits = splits_except(spec, axes),
                     .scratch = transform_scratch(longest, 8 * spec.size())};
  for (Split& split : derived.splits) split.reorders = true;
  if (spec.rank() > 1) derived.streaming = streamed_fft2(spec);
  return derived;
}

StageExample fft2_example(Draw& draw) {
  const DType type = draw.integer(0, 1) == 0 ? DType::complex64 : DType::float32;
  return {{{"input", draw.array(image_spec({draw.size(150), draw.size(300)}, type))}},
          {{"direction", draw.one_of({"forward", "inverse"})}}};
}

}  // namespace

StageDeclaration fft2() {
  return {.name = "fft2",
          .summary = "Takes the discrete Fourier transform of each image.",
          .definition =
              "out[u, v] = s * the sum of input[y, x] exp(-2 pi i (u y / H + v x / W)), with\n"
              "+2 pi i for the inverse; frequency 0 is at index 0. s is 1 (none), 1 / sqrt(H\n"
              "W) (ortho), or as in NumPy (backward): 1 forward and 1 / (H W) for the\n"
              "inverse.",
          .inputs = {{"input", "Real or complex images; a vector is an image of one row."}},
          .outputs = {{"output", "The complex transforms."}},
          .parameters = {choice("direction", {"forward", "inverse"},
                                "The direction, which sets the exponent's sign."),
                         choice("norm", {"backward", "ortho", "none"},
                                "The normalisation. That of cuFFT is none.")},
          .comparison = {.transform = true, .spectrum = true},
          .elements = Elements::complex,
          .example = fft2_example,
          .derive = derive_fft2};
}

}  // namespace lockstep::primitives
