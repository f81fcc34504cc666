#include <utility>

#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/systems.hpp"

namespace lockstep::linalg {
namespace {

StageExample cgls_example(Draw& draw) {
  return system_example(draw, {{"damping", draw.integer(0, 1) == 0 ? 0 : 0.5}}, false);
}

}  // namespace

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

StageDeclaration cgls() {
  Solver solver = conjugate_gradients(spaces_of);
  solver.iterations = 10000;
  solver.stop_at = 1e-7;
  solver.stop_at_float64 = 1e-10;
  solver.residual =
      fmt::format("||s|| / (||A|| ||r|| + {:g} ||A'b||), with ||A|| taken along A'b", exact_fit);
  return iterative(
      solving(
          {.name = "cgls",
           .summary = "Solves a least-squares problem by conjugate gradients.",
           .definition =
               "It minimises ||A x - b||^2 + damping^2 ||x||^2 from x = 0, with the same\n"
               "iterates as LSQR. With r = b - A x and s = A'r - damping^2 x, a step moves x\n"
               "to the minimum along the direction p, and then takes p = s + p ||s||^2 / ||the\n"
               "s before||^2.",
           .citations = {"Hestenes and Stiefel (1952), J. Res. Natl. Bur. Stand. 49, 409",
                         "Paige and Saunders (1982), ACM Trans. Math. Softw. 8, 43"},
           .parameters = {real("damping", 0.0, {0, 1e150},
                               "The weight of Tikhonov regularisation, as damp in SciPy's lsqr.")},
           .elements = Elements::complex,
           .example = cgls_example}),
      solver);
}

}  // namespace lockstep::linalg
