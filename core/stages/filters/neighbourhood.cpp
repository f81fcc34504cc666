#include <algorithm>

#include "core/stages/declarations.hpp"
#include "core/stages/filters/border.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::filters {

ParameterDeclaration border(const char* preset) {
  return {.name = "border",
          .type = ParameterType::choice,
          .default_value = preset,
          .choices = {border_names.begin(), border_names.end()},
          .help = "What lies beyond the edge, as in SciPy; constant is 0."};
}

Derivation derive_filter(const InputSpecs& inputs, const Parameters& parameters, Index radius) {
  const ArraySpec& spec = inputs.at("input");
  const Volumes shape = images::volumes_of(spec, parameters);
  Derivation result = images::derive_by_volume(spec, shape);
  // A thread copies a band of rows, with all that lies within the radius of them.
  const Index rows = std::min(shape.height, std::clamp<Index>(4 * radius, 16, 64));
  result.scratch = {.per_thread = 4 * (2 * shape.along_z(radius) + 1) * (rows + 2 * radius) *
                                  (shape.width + 2 * radius),
                    .most_threads = shape.count * shape.depth * ((shape.height + rows - 1) / rows)};
  if (border_named(parameters.choice("border")) == Border::wrap) return result;
  for (const int axis : result.mixed_axes)
    result.splits.push_back({spec.axes[axis].name, spec.axes[axis].name, radius});
  return result;
}

}  // namespace lockstep::filters
