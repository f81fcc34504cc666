#include <fmt/format.h>

#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample fourier_backproject_example(Draw& draw) { return parallel_example(draw, 180); }

}  // namespace

StageDeclaration fourier_backproject() {
  StageDeclaration stage = backproject();
  stage.name = "fourier_backproject";
  stage.summary = "Does what backproject does, through the Fourier slice theorem.";
  stage.definition = fmt::format(
      "Pad each line with zeros to the length L that `fbp_filter` would use for the\n"
      "wider of the detector and the image. Its DFT, up to the frequency L/2 - 4, is\n"
      "a line of the image's spectrum. Multiply it by sinc^2(f), the response of\n"
      "linear interpolation. Spread those lines onto an L x L grid with the kernel\n"
      "  exp({1:g} (sqrt(1 - (t/{0:g})^2) - 1)) - exp(-{1:g})\n"
      "of Barnett et al. along each axis, transform back, and divide by the kernel's\n"
      "transform. Values that are not finite count as 0.",
      gridding_reach, gridding_beta);
  stage.inputs[0].help = "A parallel scan from fbp_filter.";
  stage.comparison.transform = true;
  stage.comparison.plain_sums = false;
  stage.derive = [plain = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    Derivation derived = plain(inputs, parameters);
    const double center = derived.outputs[0].attributes[attribute::center].value_or(0);
    if (center < 0 || center > static_cast<double>(inputs.at("input").extent(2) - 1))
      throw InputError(derived.warnings.front());
    derived.scratch = fourier_scratch(inputs.at("input"), derived.outputs[0]);
    return derived;
  };
  stage.citations = {
      "Kak and Slaney (1988), Principles of Computerized Tomographic Imaging, IEEE Press",
      "Barnett, Magland and af Klinteberg (2019), SIAM J. Sci. Comput. 41, C479"};
  stage.example = fourier_backproject_example;
  return stage;
}

}  // namespace lockstep::ct
