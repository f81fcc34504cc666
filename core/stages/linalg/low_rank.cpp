#include "core/stages/linalg/low_rank.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/stages/linalg/definitions.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::linalg {
namespace {

void check_rank(const ArraySpec& spec, const Parameters& parameters) {
  const MatrixShape shape = matrix_of(spec, parameters);
  if (!parameters.has("rank") || parameters.integer("rank") <= shape.shorter()) return;
  throw InputError(fmt::format("rank {} is above that of any {} x {} matrix, which is at most {}",
                               parameters.integer("rank"), shape.rows, shape.columns,
                               shape.shorter()));
}

}  // namespace

int row_axes(const ArraySpec& spec, const Parameters& parameters) {
  const std::string frames = parameters.choice("frames");
  if (spec.rank() == 2 && (frames == "none" || frames == "auto")) return 1;
  if (spec.rank() < 2 || frames == "none") {
    throw InputError(fmt::format(
        "it takes a matrix, but its input is {}{}", describe(spec),
        spec.rank() > 2 ? "; for a series of images, set frames to the axis of time" : ""));
  }
  const int last = spec.rank() - 1;
  if (frames == "auto") {
    if (spec.axes[0].name == "sample" || spec.axes[0].name == "c") return last;
    const bool named = spec.axes[0].name == "t" || spec.axes[0].name == "frame";
    return !named && 2 * spec.extent(-1) < std::min(spec.extent(0), spec.extent(-2)) ? last : 1;
  }
  const int axis = primitives::axis_named(spec, frames);
  if (axis != 0 && axis != last)
    throw InputError(fmt::format("frames must be the first or last axis of {}; transpose moves it",
                                 describe(spec)));
  return axis == 0 ? 1 : last;
}

MatrixShape matrix_of(const ArraySpec& spec, const Parameters& parameters) {
  const Index columns = spec.stride(row_axes(spec, parameters) - 1);
  return {spec.size() / columns, columns};
}

ArraySpec singular_values(Index count) { return {DType::float32, {{"component", count}}, {}}; }

Derivation derive_low_rank(const InputSpecs& inputs, const Parameters& parameters,
                           std::size_t count) {
  const ArraySpec& spec = inputs.at("input");
  check_rank(spec, parameters);
  // The decomposition works in double precision, on the matrix and on squares of its shorter side.
  const Index side = matrix_of(spec, parameters).shorter();
  const Index element = is_complex(spec.dtype) ? 16 : 8;
  return {.outputs = std::vector(count, spec),
          .mixed_axes = last_axes(spec, spec.rank()),
          .scratch = {.shared = element * (3 * spec.size() + 4 * side * side)}};
}

StageDeclaration on_a_matrix(StageDeclaration stage) {
  stage.inputs = {{"input", "A real or complex matrix, or a series of images."}};
  stage.parameters.push_back(
      {.name = "frames",
       .type = ParameterType::text,
       .default_value = "none",
       .help = "The axis of time, at either end, of a series that is to be taken as a matrix of "
               "pixels x frames. \"auto\" takes the first axis, unless the last is under half as "
               "long as the others, and it stacks a picture's colours."});
  stage.comparison.transform = stage.comparison.spectrum = true;
  stage.elements = Elements::complex;
  return stage;
}

std::vector<double> random_matrix(MatrixShape shape, const Parameters& parameters) {
  const Random random(parameters.integer("seed"));
  std::vector<double> draws(shape.size());
  for (Index i = 0; i < shape.size(); ++i) draws[i] = 2 * random.uniform(i) - 1;
  return draws;
}

void refuse_not_finite() {
  throw InputError(
      "its matrix holds NaN or infinity; complete_matrix fills in entries that are NaN");
}

ArraySpec any_matrix(Draw& draw, Index longest, bool may_be_complex) {
  const DType type = may_be_complex && draw.integer(0, 2) == 0 ? DType::complex64 : DType::float32;
  return image_spec({3 + draw.size(longest), 3 + draw.size(longest)}, type);
}

}  // namespace lockstep::linalg
