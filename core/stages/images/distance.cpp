#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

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
              "The exact Euclidean distance to the nearest element that is 0, in pixel widths, "
              "with the voxel's own\n"
              "proportions. It is found one axis at a time (Felzenszwalb and Huttenlocher, Theory "
              "of Computing 8,\n"
              "415, 2012). With no background at all it is the length of the diagonal.",
          .inputs = {declare::port("input", Port::Role::given, "A mask.")},
          .outputs = {{"output", "The distances."}},
          .parameters = {dimensions(true)},
          .float32_on_gpu = true,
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
