#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/reconstruction.hpp"

namespace lockstep::mri {
namespace {

StageExample compressed_sensing_example(Draw& draw) {
  return reconstruction_example(draw,
                                {{"penalty", draw.one_of({"wavelet", "tv"})}, {"weight", 0.05}});
}

}  // namespace

StageDeclaration compressed_sensing() {
  return iterative(
      reconstructing(
          {.name = "compressed_sensing",
           .summary =
               "Reconstructs undersampled k-space with a wavelet or total-variation penalty.",
           .definition = fmt::format(
               "FISTA starts from x = 0. With g as in `sense`, step k takes\n"
               "  z = y - A'(A y - b) / g,\n"
               "  x = z shrunk by t = weight max |A'b| / g, and\n"
               "  y = x + (k - 1) / (k + 2) times the change of x.\n"
               "With wavelet, shrinking soft-thresholds the details of {} levels of periodic,\n"
               "orthonormal Haar wavelets by t, and takes the mean over all shifts. With tv,\n"
               "it takes {} steps of `tv_denoise` with w = t.",
               wavelet_levels, inner_iterations),
           .citations = {"Lustig, Donoho and Pauly (2007), Magn. Reson. Med. 58, 1182",
                         "Beck and Teboulle (2009), SIAM J. Imaging Sci. 2, 183"},
           .parameters =
               {choice("penalty", {"wavelet", "tv"},
                       "The transform in which the image is taken to be sparse."),
                real("weight", 0.003, {0, 10},
                     "The penalty's weight, relative to the data. A larger one smooths more.")},
           .example = compressed_sensing_example}),
      proximal_gradients(3e-4, {{"image"}, {"ahead"}}));
}

}  // namespace lockstep::mri
