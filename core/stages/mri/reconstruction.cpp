#include "core/stages/mri/reconstruction.hpp"

#include <utility>

#include <fmt/format.h>

#include "core/stages/images/volumes.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"
#include "core/stages/mri/trajectory.hpp"

namespace lockstep::mri {
namespace {

void check_maps(const InputSpecs& inputs) {
  const ArraySpec& spec = kspace_of(inputs);
  const KspaceLayout layout = layout_of(inputs);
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

}  // namespace

StageDeclaration reconstructing(StageDeclaration stage) {
  stage.definition +=
      "\nA multiplies an image by each coil's map, takes `centred_fft`, and keeps the\n"
      "places where any coil's sample in the k-space b is not 0. Each slice has its own\n"
      "maps. With several sets of maps there is an image for each set, and A sums\n"
      "them.";
  stage.inputs = {{"input", "K-space, from `arrange_kspace`."},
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
    const Index arrays = 8 * ((inputs.contains("kspace") ? 2 : 1) * kspace_of(inputs).size() +
                              (3 << shape.dimensions) * shape.size());
    return Derivation{.outputs = std::vector(count, image),
                      .mixed_axes = last_axes(image, image.rank()),
                      .scratch = transform_scratch(shape.longest(), arrays)};
  };
  return stage;
}

StageDeclaration on_any_trajectory(StageDeclaration stage) {
  stage.definition +=
      "\nWith `toeplitz`, the input is each coil's image from `nufft_adjoint`, and A has\n"
      "`nufft` and the roots of the weights in place of the FFT and the mask. The steps\n"
      "need only A'b and A'A, which is a convolution between the maps.";
  stage.inputs[0].help = "K-space from `arrange_kspace`, or with `toeplitz` the coils' images.";
  stage.inputs.push_back({"toeplitz",
                          "The `toeplitz_kernel` of the trajectory and weights that the input was "
                          "gridded with, if k-space is not Cartesian.",
                          true});
  stage.derive = [cartesian = stage.derive](const InputSpecs& inputs,
                                            const Parameters& parameters) {
    Derivation derived = cartesian(inputs, parameters);
    if (!inputs.contains("toeplitz")) return derived;
    const Volumes grid = nufft_grid(layout_of(inputs).images);
    toeplitz_frames(inputs.at("input"), inputs.at("toeplitz"), grid.dimensions);
    derived.scratch = transform_scratch(grid.longest(),
                                        derived.scratch.shared + 4 * inputs.at("toeplitz").size() +
                                            8 * inputs.at("input").size() +
                                            12 *
                                                std::clamp(most_grid_cells / grid.size(), Index{1},
                                                           layout_of(inputs).samples().count) *
                                                grid.size());
    return derived;
  };
  return stage;
}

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

StageExample reconstruction_example(Draw& draw, ParameterValues parameters) {
  ArraySpec spec = any_kspace(draw, 1, draw.integer(1, 4), 30);
  const Array full = draw.array(spec);
  const Index line = 2 * spec.extent(-1);
  const Array measured = array_from(full.spec(), [&, parts = parts_of(full)](Index i) {
    return i / line % spec.extent(-2) % 3 == 1 ? 0 : parts.at(i);
  });
  spec.axes[0] = {"map", draw.integer(1, 2)};
  return {{{"input", measured}, {"maps", draw.plain(spec, -1, 1)}},
          few_steps(std::move(parameters))};
}

Array any_toeplitz_kernel(Draw& draw, const ArraySpec& coils) {
  const Volumes grid = nufft_grid(layout_of(coils).images);
  ArraySpec kernel = image_spec({grid.height, grid.width});
  if (grid.dimensions == 3) {
    kernel.axes.insert(kernel.axes.begin(), {"z", grid.depth});
  } else if (draw.integer(0, 1) == 0) {
    kernel.axes.insert(kernel.axes.begin(), coils.axes[0]);
  }
  return draw.plain(kernel, 0, 2);
}

StageExample solver_example(Draw& draw, ParameterValues parameters) {
  StageExample example = reconstruction_example(draw, std::move(parameters));
  if (draw.integer(0, 2) == 0)
    example.inputs["toeplitz"] = any_toeplitz_kernel(draw, example.inputs.at("input").spec());
  return example;
}

}  // namespace lockstep::mri
