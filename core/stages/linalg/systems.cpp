#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/base/random.hpp"
#include "core/stage/declare.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/linalg/stages.hpp"

namespace lockstep::linalg {
namespace {

using namespace declare;

StageDeclaration cgls() {
  Solver solver = conjugate_gradients(spaces_of);
  solver.iterations = 10000;
  solver.stop_at = 1e-7;
  solver.stop_at_float64 = 1e-10;
  solver.residual =
      fmt::format("||s|| / (||A|| ||r|| + {:g} ||A'b||), with ||A|| taken along A'b", exact_fit);
  return iterative(solving({.name = "cgls",
                            .summary = "Solves a least-squares problem by conjugate gradients.",
                            .definition = "Minimises ||A x - b||^2 + damping^2 ||x||^2 from x = 0, "
                                          "with the iterates of LSQR. With\n"
                                          "r = b - A x and s = A'r - damping^2 x, a step moves x "
                                          "to the least along p, and then takes\n"
                                          "p = s + p ||s||^2 / ||the s before||^2.",
                            .parameters = {real("damping", 0.0, {0, 1e150},
                                                "Tikhonov's, as damp in SciPy's lsqr.")},
                            .elements = Elements::complex}),
                   solver);
}

StageDeclaration kaczmarz() {
  return iterative(
      solving(
          {.name = "kaczmarz",
           .summary = "Solves a linear system by projecting onto blocks of rows in random order.",
           .definition = "x starts at 0, and a step visits every block of neighbouring rows once. "
                         "With r = b - A x on\n"
                         "those rows, w = r over each row's squared norm and d = A'w, it adds\n"
                         "relaxation d Re(w'r) / ||d||^2 to x (Necoara, 2019). It converges only "
                         "if the system has an\n"
                         "exact solution; for noisy data use cgls, or few iterations.",
           .parameters = {integer("blocks", 16.0, {1}, "How many there are; at most one a row."),
                          real("relaxation", 1.0, {0.001, 1.999},
                               "Less is steadier on noisy data."),
                          seed()},
           .elements = Elements::complex}),
      {.moving = {{"solution"}},
       .fixed = {{"norms"}},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             const auto [solution, rhs] = spaces_of(inputs, parameters);
             return std::vector{solution, rhs.as(DType::float32)};
           },
       .residual = "||A x - b|| / ||b||",
       .iterations = 1000,
       .stop_at = 1e-5,
       .stop_at_float64 = 1e-10});
}

StageDeclaration mlem() {
  return iterative(
      solving({.name = "mlem",
               .summary = "Fits counts by maximum likelihood, with no negative values.",
               .definition = "x starts at sum b / sum A, and a step takes x A'(b / A x) / A'1, "
                             "with 0 for a quotient\n"
                             "whose divisor is 0. Neither A nor b may have a negative entry."}),
      {.moving = {{"solution"}},
       .fixed = {{"sensitivity"}},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             return std::vector(2, spaces_of(inputs, parameters).first);
           },
       .residual = "||A x - b|| / ||b|| as the step begins",
       .iterations = 50});
}

}  // namespace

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
    stage.inputs.push_back({part, "A sparse file gives it.", true, Port::Role::given});
  stage.outputs = {{"output", "The solution x."},
                   port("misfit", Port::Role::auxiliary, "||A x - b||")};
  stage.parameters.push_back(
      text("shape", "a vector", "Of x, if it is an image, as in \"64x64\"."));
  stage.comparison.transform = true;
  stage.derive = [](const InputSpecs& inputs, const Parameters& parameters) {
    const ArraySpec solution = spaces_of(inputs, parameters).first;
    return Derivation{.outputs = {solution, scalar()},
                      .mixed_axes = last_axes(solution, solution.rank())};
  };
  return stage;
}

Solver conjugate_gradients(
    const std::function<std::pair<ArraySpec, ArraySpec>(const InputSpecs&, const Parameters&)>&
        spaces) {
  constexpr auto auxiliary = Port::Role::auxiliary;
  return {
      .moving = {{"solution"},
                 port("remainder", auxiliary),
                 port("gradient", auxiliary),
                 port("direction", auxiliary)},
      .fixed = {port("scale", Port::Role::given), port("gain", Port::Role::given)},
      .state =
          [spaces](const InputSpecs& inputs, const Parameters& parameters) {
            const auto [solution, rhs] = spaces(inputs, parameters);
            return std::vector{
                solution, rhs, solution, solution, scalar(DType::float64), scalar(DType::float64)};
          },
      .residual = "||s|| / ||A'b||"};
}

std::vector<Range> block_order(Index rows, const Parameters& parameters) {
  const Index count = std::min(rows, parameters.integer("blocks"));
  const Random random(Random(parameters.integer("seed")).bits(parameters.integer("iteration")));
  std::vector<Range> blocks;
  for (Index i = 0; i < count; ++i) {
    blocks.push_back({i * rows / count, (i + 1) * rows / count});
    std::swap(blocks.back(), blocks[random.bits(i) % blocks.size()]);
  }
  return blocks;
}

void refuse_negative() {
  throw InputError(
      "its matrix or its rhs has a negative entry, which counts cannot have; cgls takes those");
}

std::vector<StageDeclaration> system_stages() {
  return family("linear systems", {least_squares(), cgls(), kaczmarz(), mlem()});
}

}  // namespace lockstep::linalg
