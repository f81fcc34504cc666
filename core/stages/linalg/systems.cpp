#include "core/stages/linalg/systems.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/low_rank.hpp"

namespace lockstep::linalg {

std::pair<ArraySpec, ArraySpec> spaces_of(const InputSpecs& inputs, const Parameters& parameters) {
  const MatrixShape matrix = system_of(inputs);
  const ArraySpec& rhs = inputs.at("rhs");
  if (rhs.size() != matrix.rows) {
    throw InputError(
        fmt::format("its matrix is {} x {}, so its rhs must have {} values, but it is {}",
                    matrix.rows, matrix.columns, matrix.rows, describe(rhs)));
  }
  Shape shape{matrix.columns};
  if (parameters.has("shape")) {
    shape.clear();
    for (const std::string& digits : split(parameters.choice("shape"), 'x'))
      shape.push_back(parse_integer(digits).value_or(0));
  }
  const DType type = is_complex(rhs.dtype) ? rhs.dtype : inputs.at("input").dtype;
  const ArraySpec solution{type, unnamed_axes(shape), {}};
  if (shape.empty() || std::ranges::min(shape) < 1 || solution.size() != matrix.columns) {
    throw InputError(fmt::format(
        "shape must be lengths, as in \"64x64\", whose product is the matrix's {} columns",
        matrix.columns));
  }
  return {solution, {type, {{"row", matrix.rows}}, {}}};
}

StageDeclaration solving(StageDeclaration stage) {
  stage.inputs = {port("input", Port::Role::given,
                       "The matrix A, dense or sparse. Its type sets the precision."),
                  {"rhs", "The right-hand side b, with a value for each row."}};
  for (const char* part : sparse_ports)
    stage.inputs.push_back(
        {part, "An index array of a sparse matrix, which is wired automatically from its file.",
         true, Port::Role::given});
  stage.outputs = {{"output", "The solution x."},
                   port("misfit", Port::Role::auxiliary, "The norm of the residual, ||A x - b||.")};
  stage.parameters.push_back(
      text("shape", "a vector", "The shape of x, if it is an image, as in \"64x64\"."));
  stage.comparison.transform = true;
  stage.derive = [](const InputSpecs& inputs, const Parameters& parameters) {
    const ArraySpec solution = spaces_of(inputs, parameters).first;
    return Derivation{.outputs = {solution, scalar()},
                      .mixed_axes = last_axes(solution, solution.rank())};
  };
  return stage;
}

StageExample system_example(Draw& draw, ParameterValues parameters, bool counts) {
  const ArraySpec spec = any_matrix(draw, 300, !counts);
  const Array dense = draw.plain(spec, counts ? 0 : -0.5, 1);
  if (counts && draw.values == Draw::Values::signed_values) draw.values = Draw::Values::positive;
  StageExample example{{{"input", dense}}, few_steps(std::move(parameters))};
  const DType type = in_precision(spec.dtype, draw.dtype);
  if (draw.integer(0, 1) == 0) {
    SparseMatrix sparse{spec.as(type)};
    for (Index i = spec.size() / 8; i >= 0; --i) {
      sparse.rows.push_back(draw.integer(0, spec.extent(0) - 1));
      sparse.columns.push_back(draw.integer(0, spec.extent(1) - 1));
    }
    sparse.values = draw.plain(image_spec({std::ssize(sparse.rows)}, type), counts ? 0 : -0.5, 1);
    example.inputs = sparse_parts(sparse);
  }
  example.inputs["rhs"] = draw.array(image_spec(
      {spec.extent(0)}, !counts && draw.integer(0, 3) == 0 ? DType::complex64 : DType::float32));
  return example;
}

}  // namespace lockstep::linalg
