#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/reconstruction.hpp"
#include "core/stages/mri/trajectory.hpp"

namespace lockstep::mri {
namespace {

StageExample compressed_sensing_example(Draw& draw) {
  StageExample example =
      solver_example(draw, {{"penalty", draw.one_of({"wavelet", "tv"})}, {"weight", 0.05}});
  if (example.inputs.at("input").spec().extent(0) > 1 && draw.integer(0, 1) == 0)
    example.parameters["penalty"] = "temporal_tv";
  return example;
}

}  // namespace

StageDeclaration compressed_sensing() {
  StageDeclaration stage = on_any_trajectory(reconstructing(
      {.name = "compressed_sensing",
       .summary = "Reconstructs undersampled k-space with a wavelet or total-variation penalty.",
       .definition = fmt::format(
           "FISTA starts from x = 0. With g as in `sense`, step k takes\n"
           "  z = y - A'(A y - b) / g,\n"
           "  x = z shrunk by t = weight max |A'b| / g, and\n"
           "  y = x + (k - 1) / (k + 2) times the change of x.\n"
           "With wavelet, shrinking soft-thresholds the details of {} levels of periodic,\n"
           "orthonormal Haar wavelets by t, and takes the mean over all shifts. With tv,\n"
           "it takes {} steps of `tv_denoise` with w = t, and with temporal_tv it takes them\n"
           "along time alone. For g, the mean of `toeplitz` gives way to {:g} times the norm\n"
           "of its convolution, by {} power iterations from the middle pixel.",
           wavelet_levels, inner_iterations, norm_margin, norm_iterations),
       .citations = {"Lustig, Donoho and Pauly (2007), Magn. Reson. Med. 58, 1182",
                     "Beck and Teboulle (2009), SIAM J. Imaging Sci. 2, 183",
                     "Feng et al. (2014), Magn. Reson. Med. 72, 707"},
       .parameters =
           {choice("penalty", {"wavelet", "tv", "temporal_tv"},
                   "The transform in which the image is taken to be sparse."),
            real("weight", 0.003, {0, 10},
                 "The penalty's weight, relative to the data. A larger one smooths more.")},
       .example = compressed_sensing_example}));
  stage.derive = [any = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    if (parameters.choice("penalty") == "temporal_tv" && layout_of(inputs).frames() == 1)
      throw InputError(fmt::format("temporal_tv needs a series of frames, but its input is {}",
                                   describe(inputs.at("input"))));
    return any(inputs, parameters);
  };
  return iterative(stage, proximal_gradients(3e-4, {{"image"}, {"ahead"}}));
}

}  // namespace lockstep::mri
