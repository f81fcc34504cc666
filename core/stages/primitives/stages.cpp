#include "core/stages/primitives/stages.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/array.hpp"
#include "core/array/regrid.hpp"
#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/filters/stages.hpp"

namespace lockstep::primitives {
namespace {

using declare::choice;
using declare::last_axes;

ParameterDeclaration axis() {
  return {.name = "axis",
          .type = ParameterType::text,
          .default_value = "-1",
          .help = "An axis's name or number (-1 is the last), or \"all\" for the flattened array."};
}

bool selects(const Parameters& parameters) {
  return parameters.choice("op") == "min" || parameters.choice("op") == "max";
}

/// Only a least or greatest has splits: a GPU may order a sum by the shape of the array.
std::vector<Split> splits_between_lines(const ArraySpec& spec, const Parameters& parameters) {
  const auto along = working_axis(spec, parameters);
  return along && selects(parameters) ? splits_except(spec, {*along}) : std::vector<Split>();
}

StageDeclaration transpose_stage() {
  return {.name = "transpose",
          .summary = "Reorders the axes of an array of any type.",
          .definition = "Axis i of the output is the input's axis named at place i of `axes`.",
          .inputs = {{"input", "Any array."}},
          .outputs = {{"output", "The same elements, in the new order."}},
          .parameters = {{.name = "axes",
                          .type = ParameterType::text,
                          .automatic = "swap the last two",
                          .help = "Every axis's name or number, as in \"y,z,x\"."}},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            return Derivation{.outputs = {transpose(spec, axis_order(spec, parameters))},
                              .splits = leading_splits(spec, spec.rank())};
          }};
}

Derivation derive_reduce(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec spec = inputs.at("input");
  const auto along = working_axis(spec, parameters);
  spec = along ? without_axis(spec, *along)
               : ArraySpec{spec.dtype, {}, spec.attributes.only({attribute::unit.name})};
  return {.outputs = {spec},
          .splits = splits_between_lines(inputs.at("input"), parameters),
          .exact = selects(parameters),
          .integers = selects(parameters) ? Integers::ranked : Integers::rounded};
}

StageDeclaration reduce() {
  return {.name = "reduce",
          .summary = "Takes the sum, mean, least or greatest along an axis.",
          .definition =
              "The output lacks the axis. The mean is the sum over the axis's length. min and max\n"
              "put -0 below +0, are NaN if any element is, and must give the same bits.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "One value for each line along the axis."}},
          .parameters = {choice("op", {"sum", "mean", "min", "max"}, "What to take."), axis()},
          .comparison = {.nudges = 8},
          .derive = derive_reduce};
}

Derivation derive_scan(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const auto along = working_axis(spec, parameters);
  return {.outputs = {spec},
          .mixed_axes = along ? std::vector{*along} : last_axes(spec, 1),
          .splits = splits_between_lines(spec, parameters),
          .exact = selects(parameters),
          .integers = selects(parameters) ? Integers::ranked : Integers::rounded};
}

StageDeclaration scan() {
  return {.name = "scan",
          .summary = "Takes the running sum, least or greatest along an axis.",
          .definition =
              "out[i] = `reduce` of in[0] to in[i] (inclusive) or to in[i - 1] (exclusive, where\n"
              "out[0] is 0, +infinity for min and -infinity for max).",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "The running values."}},
          .parameters = {choice("op", {"sum", "min", "max"}, "What to take."), axis(),
                         choice("mode", {"inclusive", "exclusive"},
                                "Whether an element counts in its own result.")},
          .comparison = {.nudges = 8},
          .derive = derive_scan};
}

Derivation derive_histogram(const InputSpecs& inputs, const Parameters& parameters) {
  declare::require_real(inputs.at("input"));
  const Index bins = parameters.integer("bins");
  ArraySpec spec{DType::int64, {{"bin", bins}}, {}};
  if (parameters.has("low") && parameters.has("high")) {
    const double span = parameters.real("high") - parameters.real("low");
    if (span <= 0 || !std::isfinite(span) || !std::isfinite(static_cast<double>(bins) / span)) {
      throw InputError("high must be above low");
    }
    const double step = span / static_cast<double>(bins);
    spec.attributes = Grid{parameters.real("low") + step / 2, step}.attributes();
  }
  return {.outputs = {spec}, .scratch = {.per_thread = 8 * bins}, .tallies = true};
}

StageDeclaration histogram() {
  return {
      .name = "histogram",
      .summary = "Counts the values in bins of equal width.",
      .definition =
          "A value x from low to high, both included, counts in the bin\n"
          "min(floor((x - low) * (bins / (high - low))), bins - 1), worked out in float64.\n"
          "Other values, and NaN, are not counted.",
      .inputs = {{"input", "Real numbers."}},
      .outputs = {{"output", "The counts, as int64."}},
      .parameters = {{.name = "bins",
                      .type = ParameterType::integer,
                      .default_value = Index{256},
                      .least = 1,
                      .most = 1e8,
                      .help = "How many bins there are."},
                     {.name = "low", .default_value = 0.0, .help = "The first bin's lower edge."},
                     {.name = "high", .default_value = 1.0, .help = "The last bin's upper edge."}},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::untouched,
      .derive = derive_histogram};
}

Derivation derive_matmul(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& left = inputs.at("input");
  const ArraySpec& right = inputs.at("right");
  const Product product = product_of(left, right);
  Shape shape = left.shape();
  shape.pop_back();
  if (right.rank() > 1) shape.push_back(product.columns);
  const ArraySpec spec{left.dtype, unnamed_axes(shape), {}};
  return {.outputs = {spec},
          .mixed_axes = last_axes(spec, (left.rank() > 1 ? 1 : 0) + (right.rank() > 1 ? 1 : 0))};
}

StageDeclaration matmul() {
  return {.name = "matmul",
          .summary = "Multiplies matrices.",
          .definition =
              "out[i, j] = the sum over k of input[i, k] right[k, j], for each matrix of a stack.\n"
              "A vector is a row on the left and a column on the right, as in NumPy.",
          .inputs = {{"input", "A vector, a matrix or a stack of them."},
                     {"right", "A vector, a matrix, or a matrix for each of the stack."}},
          .outputs = {{"output", "The products."}},
          .derive = derive_matmul};
}

Derivation derive_arithmetic(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec spec = inputs.at("input");
  if (const auto other = inputs.find("other"); other != inputs.end()) {
    if (parameters.has("value")) throw InputError("it takes either other or value, not both");
    const Shape ours = spec.shape();
    const Shape theirs = other->second.shape();
    if (theirs.size() > ours.size() || !std::equal(theirs.rbegin(), theirs.rend(), ours.rbegin())) {
      throw InputError(fmt::format("other, {}, must have the shape of the last axes of {}",
                                   describe(other->second), describe(spec)));
    }
    if (is_complex(other->second.dtype)) spec.dtype = other->second.dtype;
  }
  if (is_complex(spec.dtype) && selects(parameters)) {
    throw InputError("complex numbers have no " + parameters.choice("op"));
  }
  const int shared = inputs.contains("other") ? inputs.at("other").rank() : 0;
  Derivation derived{.outputs = {spec}, .splits = leading_splits(spec, spec.rank() - shared)};
  if (selects(parameters)) {
    const bool alike = inputs.contains("other") && inputs.at("other").dtype == spec.dtype;
    derived.integers = alike ? Integers::ranked : Integers::compared;
  }
  return derived;
}

StageDeclaration arithmetic() {
  return {
      .name = "arithmetic",
      .summary = "Combines each element with another array's, or with a number.",
      .definition =
          "out = input op other, where other repeats along the input's leading axes, or else\n"
          "out = input op value. min and max are as in `reduce`.",
      .inputs = {{"input", "Real or complex numbers."}, {"other", "The second operands.", true}},
      .outputs = {{"output", "The results."}},
      .parameters = {choice("op", {"add", "subtract", "multiply", "divide", "min", "max"},
                            "The operation."),
                     {.name = "value",
                      .automatic = "1",
                      .help = "The second operand, if there is no other."}},
      .elements = Elements::complex,
      .derive = derive_arithmetic};
}

Derivation derive_convolve(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& spec = inputs.at("input");
  const ArraySpec& weights = inputs.at("weights");
  if (weights.rank() < 1 || weights.rank() > std::min(2, spec.rank())) {
    throw InputError(fmt::format("its weights, {}, must have one or two axes, and no more than {}",
                                 describe(weights), describe(spec)));
  }
  std::vector<Split> splits = leading_splits(spec, spec.rank() - weights.rank());
  for (Split& split : splits) split.first_input_only = true;
  return {.outputs = {spec}, .mixed_axes = last_axes(spec, weights.rank()), .splits = splits};
}

StageDeclaration convolve() {
  return {.name = "convolve",
          .summary = "Convolves each line or image with given weights.",
          .definition =
              "out[i] = the sum over k of weights[k] input[i + c - k] (convolution) or\n"
              "weights[k] input[i + k - c] (correlation) along each axis of the weights, where\n"
              "c = floor(their length / 2), as in scipy.ndimage.",
          .inputs = {{"input", "Lines or images."},
                     {"weights", "A vector for the last axis, or a matrix for the last two."}},
          .outputs = {{"output", "The filtered array."}},
          .parameters = {choice("mode", {"convolution", "correlation"},
                                "Correlation does not flip the weights."),
                         filters::border()},
          .derive = derive_convolve};
}

Derivation derive_fft2(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& input = inputs.at("input");
  if (input.rank() < 1) throw InputError("it takes images, but its input is " + describe(input));
  ArraySpec spec{complex_of(input.dtype), input.axes,
                 input.attributes.only({"time", attribute::bart_dimensions.name})};
  const std::vector<int> axes = last_axes(spec, 2);
  for (const int transformed : axes) spec.axes[transformed].spacing = 0;
  const Index longest = std::max(spec.extent(axes.front()), spec.extent(-1));
  return {.outputs = {spec},
          .mixed_axes = axes,
          .scratch = transform_scratch(longest, 8 * spec.size())};
}

StageDeclaration fft2() {
  return {
      .name = "fft2",
      .summary = "Takes the discrete Fourier transform of each image.",
      .definition =
          "out[u, v] = s * the sum of input[y, x] exp(-2 pi i (u y / H + v x / W)), with +2 pi i "
          "for\n"
          "the inverse; frequency 0 is at index 0. s is 1 (none), 1 / sqrt(H W) (ortho), or as in\n"
          "NumPy (backward): 1 forward and 1 / (H W) for the inverse.",
      .inputs = {{"input", "Real or complex images; a vector is an image of one row."}},
      .outputs = {{"output", "The complex transforms."}},
      .parameters = {choice("direction", {"forward", "inverse"}, "The exponent's sign."),
                     choice("norm", {"backward", "ortho", "none"}, "The scale; cuFFT's is none.")},
      .comparison = {.transform = true, .spectrum = true},
      .elements = Elements::complex,
      .derive = derive_fft2};
}

}  // namespace

std::vector<StageDeclaration> stages() {
  return declare::family("primitives", {transpose_stage(), reduce(), scan(), histogram(), matmul(),
                                        arithmetic(), convolve(), fft2()});
}

}  // namespace lockstep::primitives
