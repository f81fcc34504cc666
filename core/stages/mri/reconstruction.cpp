#include <fmt/format.h>

#include "core/stage/declare.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/linalg/stages.hpp"
#include "core/stages/mri/stages.hpp"

namespace lockstep::mri {
namespace {

using namespace declare;

void check_maps(const InputSpecs& inputs) {
  const ArraySpec& spec = inputs.at("input");
  const Layout layout = layout_of(inputs);
  const ArraySpec wanted{spec.dtype, axes_of_maps(spec, layout.sets), {}};
  if (!inputs.contains("maps")) {
    if (layout.coils == 1) return;
    throw InputError(
        fmt::format("its {} coils need maps: from coil_maps, or --input maps=FILE", layout.coils));
  }
  Shape ours = wanted.shape();
  Shape theirs = inputs.at("maps").shape();
  std::erase(ours, 1);
  std::erase(theirs, 1);
  if (ours == theirs) return;
  throw InputError(
      fmt::format("its maps must be {}, but they are {}; arrange_kspace reorders maps too",
                  describe_position(wanted, wanted.shape()), describe(inputs.at("maps"))));
}

StageDeclaration reconstructing(StageDeclaration stage) {
  stage.definition +=
      "\nA multiplies an image by each coil's map, takes `centred_fft`, and keeps the places where "
      "any\n"
      "coil's sample in b, the input, is not 0. Each slice has its own maps. With several sets of "
      "maps\nthere is an image for each, and A sums them.";
  stage.inputs = {{"input", "From `arrange_kspace`."},
                  {"maps", "The coils' sensitivities; one coil needs none.", true}};
  stage.outputs.insert(stage.outputs.begin(), {"output", "The complex image of each frame."});
  stage.comparison.transform = true;
  stage.elements = Elements::complex;
  stage.float32_on_gpu = true;
  stage.derive = [count = stage.outputs.size()](const InputSpecs& inputs, const Parameters&) {
    check_maps(inputs);
    const ArraySpec image = solution_of(inputs);
    // A wavelet level has a band for each corner of a cell, of the image's size.
    const Volumes shape = layout_of(inputs).unknowns();
    const Index arrays = 8 * (inputs.at("input").size() + (3 << shape.dimensions) * shape.size());
    return Derivation{.outputs = std::vector(count, image),
                      .mixed_axes = last_axes(image, image.rank()),
                      .scratch = transform_scratch(shape.longest(), arrays)};
  };
  return stage;
}

/// Accelerated proximal gradients, whose moving state is all images.
Solver proximal_gradients(double stop_at, std::vector<Port> moving) {
  const std::size_t count = moving.size();
  return {.moving = std::move(moving),
          .fixed = {port("scale", Port::Role::given), port("gain", Port::Role::given)},
          .state =
              [count](const InputSpecs& inputs, const Parameters&) {
                std::vector state(count, solution_of(inputs));
                state.insert(state.end(), 2, scalar(DType::float64));
                return state;
              },
          .residual = "the change of the image over its norm",
          .iterations = 300,
          .stop_at = stop_at};
}

StageDeclaration sense() {
  Solver solver = linalg::conjugate_gradients([](const InputSpecs& inputs, const Parameters&) {
    const ArraySpec& spec = inputs.at("input");
    return std::pair(solution_of(inputs), spec.as(complex_of(spec.dtype)));
  });
  solver.iterations = 200;
  solver.stop_at = 1e-4;
  return iterative(
      reconstructing(
          {.name = "sense",
           .summary = "Unfolds undersampled k-space by conjugate gradients (CG-SENSE).",
           .definition = "Minimises ||A x - b||^2 + weight g ||x||^2 as `cgls` does, where g is "
                         "the greatest sum of\n"
                         "the maps' squares.",
           .parameters = {real("weight", 0.01, {0, 1e6}, "More is less noisy, and less sharp.")}}),
      solver);
}

StageDeclaration compressed_sensing() {
  return iterative(
      reconstructing(
          {.name = "compressed_sensing",
           .summary =
               "Reconstructs undersampled k-space with a wavelet or total-variation penalty.",
           .definition = fmt::format("FISTA from x = 0: step k takes z = y - A'(A y - b) / g, with "
                                     "g as in `sense`; x = z shrunk by\n"
                                     "t = weight max |A'b| / g; and y = x + (k - 1) / (k + 2) "
                                     "times the change of x. wavelet: the\n"
                                     "details of {} levels of periodic, orthonormal Haar wavelets "
                                     "lose t, in the mean over all\n"
                                     "shifts. tv: {} steps of `tv_denoise` with w = t.",
                                     wavelet_levels, inner_iterations),
           .parameters = {choice("penalty", {"wavelet", "tv"}, "What is taken to be sparse."),
                          real("weight", 0.003, {0, 10},
                               "Relative to the data; more is smoother.")}}),
      proximal_gradients(3e-4, {{"image"}, {"ahead"}}));
}

StageDeclaration low_rank_sparse() {
  const auto part = [](const char* name, const char* floor, const char* help = "") {
    return Port{.name = name, .help = help, .role = Port::Role::auxiliary, .floor = floor};
  };
  StageDeclaration stage = reconstructing(
      {.name = "low_rank_sparse",
       .summary = "Reconstructs a dynamic series as a background of low rank plus sparse change.",
       .definition =
           "x = L + S (Otazo, Candes and Sodickson, 2015), by FISTA as in `compressed_sensing` "
           "with steps\n"
           "of 1 / (2 g). With m = max |A'b| / (2 g), the wavelets of each part are shrunk by\n"
           "wavelet_weight m. Then L takes `svt` as pixels x frames by weight m sqrt(pixels), and "
           "S's\n"
           "orthonormal spectrum along time is shrunk by sparse_weight m.",
       .outputs = {part("low_rank", "output", "L."), part("sparse", "output", "S.")},
       .parameters = {
           real("weight", 0.002, {0, 10}, "Relative to the data; more lowers the rank."),
           real("sparse_weight", 0.003, {0, 10}, "Likewise; more leaves less in S."),
           real("wavelet_weight", 0.002, {0, 10}, "Likewise; more is smoother in space.")}});
  return iterative(stage, proximal_gradients(1e-3, {{"background"},
                                                    {"background_ahead"},
                                                    part("change", "background"),
                                                    part("change_ahead", "background_ahead")}));
}

}  // namespace

std::vector<StageDeclaration> reconstruction_stages() {
  return family("mri", {sense(), compressed_sensing(), low_rank_sparse()});
}

}  // namespace lockstep::mri
