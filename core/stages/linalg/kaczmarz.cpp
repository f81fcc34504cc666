#include <algorithm>
#include <utility>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/systems.hpp"

namespace lockstep::linalg {
namespace {

StageExample kaczmarz_example(Draw& draw) {
  return system_example(draw, {{"blocks", draw.size(6)}}, false);
}

}  // namespace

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

StageDeclaration kaczmarz() {
  return iterative(
      solving(
          {.name = "kaczmarz",
           .summary = "Solves a linear system by projecting onto blocks of rows in random order.",
           .definition =
               "x starts at 0, and a step visits every block of neighbouring rows once. With\n"
               "r = b - A x on a block's rows, w = r over each row's squared norm, and\n"
               "d = A'w, a visit adds relaxation d Re(w'r) / ||d||^2 to x. The method\n"
               "converges only if the system has an exact solution; for noisy data use `cgls`,\n"
               "or few iterations.",
           .citations = {"Necoara (2019), SIAM J. Matrix Anal. Appl. 40, 1425"},
           .parameters =
               {integer("blocks", 16.0, {1},
                        "The number of blocks. No more are used than there are rows."),
                real("relaxation", 1.0, {0.001, 1.999},
                     "The factor of each update. A smaller one is steadier on noisy data."),
                seed()},
           .elements = Elements::complex,
           .example = kaczmarz_example}),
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

}  // namespace lockstep::linalg
