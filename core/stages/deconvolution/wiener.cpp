#include "core/stages/declarations.hpp"
#include "core/stages/deconvolution/blur_model.hpp"
#include "core/stages/deconvolution/tiles.hpp"
#include "core/stages/filters/definitions.hpp"

namespace lockstep::deconvolution {
namespace {

StageExample wiener_example(Draw& draw) {
  return blurred_example(draw, {{"balance", draw.real(0.001, 0.1)}});
}

}  // namespace

StageDeclaration wiener() {
  return filters::around_missing(deconvolving(
      {.name = "wiener",
       .summary = "Deconvolves in one step, by a Wiener filter.",
       .definition =
           "The spectrum of input - background, reflected into any padding, is multiplied\n"
           "by conj(H) / (|H|^2 + balance L^2), where L is the spectrum of the discrete\n"
           "Laplacian, as in scikit-image.",
       .citations = {"Orieux, Giovannelli and Rodet (2010), J. Opt. Soc. Am. A 27, 1593"},
       .parameters = {real("balance", 0.01, {1e-12},
                           "The weight of the regularisation. A larger one smooths more.")},
       .example = wiener_example},
      streamed_wiener));
}

}  // namespace lockstep::deconvolution
