#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/systems.hpp"

namespace lockstep::linalg {
namespace {

/// The spec of x for one right-hand side.
ArraySpec one_solution(InputSpecs inputs, const Parameters& parameters) {
  const LeastSquares problem(inputs, parameters);
  if (problem.sides > 1) inputs["rhs"].axes.pop_back();
  return spaces_of(inputs, parameters).first;
}

Derivation derive_least_squares(const InputSpecs& inputs, const Parameters& parameters) {
  const LeastSquares problem(inputs, parameters);
  ArraySpec solution = one_solution(inputs, parameters);
  if (problem.sides > 1) {
    Shape shape = solution.shape();
    shape.push_back(problem.sides);
    solution = {solution.dtype, unnamed_axes(shape),
                inputs.at("rhs").attributes.only({attribute::columns.name})};
  }
  const Index side = std::min(problem.rows, problem.matrix.columns);
  const Index dense =
      problem.direct ? 6 * problem.rows * problem.matrix.columns + 6 * side * side : 0;
  return {
      .outputs = {solution, scalar()},
      .mixed_axes = last_axes(solution, solution.rank()),
      .scratch = {.shared = (is_complex(solution.dtype) ? 16 : 8) *
                            (dense + 4 * problem.sides * (problem.rows + problem.matrix.columns))}};
}

StageExample least_squares_example(Draw& draw) {
  StageExample example = system_example(draw,
                                        {{"damping", draw.integer(0, 1) == 0 ? 0 : 0.5},
                                         {"method", draw.one_of({"cgls", "automatic"})}},
                                        false);
  const ArraySpec rhs = example.inputs["rhs"].spec();
  example.inputs["rhs"] = draw.array(image_spec({rhs.size(), draw.integer(1, 3)}, rhs.dtype));
  return example;
}

}  // namespace

LeastSquares::LeastSquares(const InputSpecs& inputs, const Parameters& parameters)
    : matrix(system_of(inputs)),
      sides(inputs.at("rhs").rank() == 2 && inputs.at("rhs").extent(0) == matrix.rows
                ? inputs.at("rhs").extent(1)
                : 1),
      damping(parameters.real("damping")),
      rows(matrix.rows + (damping > 0 ? matrix.columns : 0)),
      rounding(part_of(inputs.at("input").dtype) == DType::float32
                   ? 0x1p-23
                   : 0x1p-52 * static_cast<double>(matrix.longer())) {
  constexpr Index largest_direct = 1000;
  const bool sparse = inputs.contains("indices");
  const std::string method = parameters.choice("method");
  constexpr Index narrow = 64;
  const bool small =
      sparse ? std::min(rows, matrix.columns) <= narrow && rows * matrix.columns <= (Index{1} << 22)
             : std::min(rows, matrix.columns) <= largest_direct;
  direct = method == "qr" || (method == "automatic" && small);
}

Numbers levelling_factors(std::span<const double> sizes, double spread) {
  double least = HUGE_VAL;
  double most = 0;
  for (const double size : sizes) {
    if (std::isnormal(size))
      std::tie(least, most) = std::pair(std::min(least, size), std::max(most, size));
  }
  Numbers factors(sizes.size(), 1);
  for (std::size_t i = 0; i < sizes.size() && most > spread * least; ++i) {
    // Sizes are often powers of two, and the factor 1.37 keeps rounding from tipping them.
    if (std::isnormal(sizes[i])) factors[i] = std::ldexp(1.0, -std::ilogb(1.37 * sizes[i]));
  }
  return factors;
}

Numbers LeastSquares::factors(const Numbers& norms) const {
  Numbers columns(norms.begin(), norms.begin() + matrix.columns);
  for (double& norm : columns) norm = std::hypot(norm, damping);
  // Scaling changes which of many solutions is the shortest, so it is kept for where it is needed.
  Numbers all = levelling_factors(columns, rows >= matrix.columns ? 101 : 1e6);
  std::ranges::copy(levelling_factors(std::span(norms).last(sides), 1), std::back_inserter(all));
  return all;
}

Index LeastSquares::rank_of(const Numbers& values) const {
  return std::max<Index>(
      1, std::ranges::count_if(values, [&](double value) { return value > rounding * values[0]; }));
}

StageDeclaration least_squares() {
  using namespace declare;

  Solver solver = conjugate_gradients([](const InputSpecs& inputs, const Parameters& parameters) {
    const LeastSquares problem(inputs, parameters);
    const DType type = one_solution(inputs, parameters).dtype;
    return std::pair(ArraySpec{type, {{"unknown", problem.sides * problem.matrix.columns}}, {}},
                     ArraySpec{type, {{"row", problem.sides * problem.rows}}, {}});
  });
  solver.fixed.push_back(port("factors", Port::Role::given));
  solver.state = [shorter = solver.state](const InputSpecs& inputs, const Parameters& parameters) {
    const LeastSquares problem(inputs, parameters);
    std::vector state = shorter(inputs, parameters);
    state.push_back({DType::float64, {{"factor", problem.matrix.columns + problem.sides}}, {}});
    return state;
  };
  solver.iterations = 10000;
  solver.stop_at = 1e-7;
  solver.stop_at_float64 = 1e-10;
  solver.residual = "that of `cgls` on the scaled problem, or 0 after qr";
  StageDeclaration stage = solving(
      {.name = "least_squares",
       .summary = "Solves least-squares problems, whatever the units of their columns.",
       .definition =
           "It minimises ||A x - b||^2 + damping^2 ||x||^2 for each b. If the columns'\n"
           "norms differ by over a hundredfold, or a millionfold in a wide matrix, each\n"
           "column is first scaled to a norm near 1 by a power of two (van der Sluis).\n"
           "The method qr factorises the matrix by Householder reflections, and uses the\n"
           "singular values of R to leave out the directions that are only rounding\n"
           "(Chan). The method cgls takes the steps of the stage `cgls`. If there are\n"
           "several solutions, both give the shortest one of the scaled problem.",
       .citations = {"van der Sluis (1969), Numer. Math. 14, 14",
                     "Chan (1982), ACM Trans. Math. Softw. 8, 72",
                     "Hestenes and Stiefel (1952), J. Res. Natl. Bur. Stand. 49, 409"},
       .parameters =
           {real("damping", 0.0, {0, 1e150},
                 "The weight of Tikhonov regularisation, as damp in SciPy's lsqr."),
            choice("method", {"automatic", "qr", "cgls"},
                   "The solver. With automatic, it is qr for a dense matrix whose shorter side is "
                   "at most 1,000, and for a small sparse one whose shorter side is at most 64.")},
       .elements = Elements::complex,
       .example = least_squares_example});
  stage.inputs[1].help =
      "The right-hand side b, with a value for each row; or a column for each of several.";
  stage.derive = derive_least_squares;
  return iterative(stage, solver);
}

}  // namespace lockstep::linalg
