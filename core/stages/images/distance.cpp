#include <array>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/random_masks.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

std::array<double, 3> relative_spacing(const ArraySpec& spec, int dimensions) {
  std::array<double, 3> sizes{1, 1, 1};
  const double width = spec.axes.back().spacing;
  for (int axis = 1; axis < dimensions; ++axis) {
    const double own = spec.axes.end()[-1 - axis].spacing;
    if (own > 0 && width > 0) sizes.at(axis) = own / width;
  }
  return sizes;
}

StageDeclaration distance() {
  return {.name = "distance",
          .summary = "Measures how far each element of a mask is from the background.",
          .definition =
              "Each element gets its exact Euclidean distance to the nearest element that is\n"
              "0. The unit is the pixel's width, and the voxel's proportions are taken into\n"
              "account. The transform is computed one axis at a time. If no element is 0, the\n"
              "distance is the length of the diagonal.",
          .citations = {"Felzenszwalb and Huttenlocher (2012), Theory of Computing 8(19)"},
          .inputs = {port("input", Port::Role::given, "A mask.")},
          .outputs = {{"output", "The distances."}},
          .parameters = {dimensions(true)},
          .float32_on_gpu = true,
          .example = mask_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            ArraySpec spec = inputs.at("input");
            spec.attributes.erase(attribute::unit);
            const Volumes shape = volumes_of(spec, parameters);
            Derivation derived = derive_by_volume(spec, shape);
            derived.scratch = {.shared = 8 * spec.size(), .per_thread = 32 * shape.longest()};
            return derived;
          }};
}

}  // namespace lockstep::images
