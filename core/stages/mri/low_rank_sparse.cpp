#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/mri/reconstruction.hpp"

namespace lockstep::mri {
namespace {

StageExample low_rank_sparse_example(Draw& draw) {
  return solver_example(draw, {{"weight", 0.05}, {"sparse_weight", 0.1}});
}

}  // namespace

StageDeclaration low_rank_sparse() {
  const auto part = [](const char* name, const char* floor, const char* help = "") {
    return Port{.name = name, .help = help, .role = Port::Role::auxiliary, .floor = floor};
  };
  StageDeclaration stage = reconstructing(
      {.name = "low_rank_sparse",
       .summary = "Reconstructs a dynamic series as a background of low rank plus sparse change.",
       .definition =
           "The series is x = L + S, found by FISTA as in `compressed_sensing` with the\n"
           "step size 1 / (2 g). With m = max |A'b| / (2 g), the wavelets of each part are\n"
           "shrunk by wavelet_weight m. Then L, as a matrix of pixels x frames, goes\n"
           "through `svt` by weight m sqrt(pixels), and the orthonormal spectrum of S\n"
           "along time is shrunk by sparse_weight m.",
       .citations = {"Otazo, Candes and Sodickson (2015), Magn. Reson. Med. 73, 1125"},
       .outputs = {part("low_rank", "output", "The background of low rank, L."),
                   part("sparse", "output", "The sparse change, S.")},
       .parameters =
           {real("weight", 0.002, {0, 10},
                 "The weight of the rank, relative to the data. A larger one lowers the rank."),
            real("sparse_weight", 0.003, {0, 10},
                 "The weight of the sparse part, relative to the data. A larger one leaves less in "
                 "S."),
            real("wavelet_weight", 0.002, {0, 10},
                 "The weight of the wavelets, relative to the data. A larger one smooths more in "
                 "space.")},
       .example = low_rank_sparse_example});
  return iterative(on_any_trajectory(stage),
                   proximal_gradients(1e-3, {{"background"},
                                             {"background_ahead"},
                                             part("change", "background"),
                                             part("change_ahead", "background_ahead")}));
}

}  // namespace lockstep::mri
