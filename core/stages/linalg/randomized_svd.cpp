#include "core/stages/declarations.hpp"
#include "core/stages/linalg/svd.hpp"

namespace lockstep::linalg {

StageDeclaration randomized_svd() {
  return factorising(
      {.name = "randomized_svd",
       .summary = "Finds the leading components quickly, from random directions.",
       .definition =
           "Let T be the input, or its conjugate transpose if that is taller. Q starts as\n"
           "rank + extra random columns, and each pass replaces it by orth(T' orth(T Q)).\n"
           "The result is the `svd` of T Q Q'.",
       .citations = {"Halko, Martinsson and Tropp (2011), Finding structure with randomness, "
                     "arXiv:0909.4061"},
       .parameters =
           {integer("extra", 10.0, {0, 1e6}, "The number of random directions beyond the rank."),
            integer("passes", 3.0, {1, 100},
                    "The number of power iterations. Singular values that fall slowly need more."),
            seed()},
       .example = svd_example});
}

}  // namespace lockstep::linalg
