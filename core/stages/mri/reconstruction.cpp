#include "core/stages/mri/reconstruction.hpp"

#include <utility>

#include <fmt/format.h>

#include "core/stages/images/volumes.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"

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

}  // namespace lockstep::mri
