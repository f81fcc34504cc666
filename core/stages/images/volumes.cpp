#include "core/stages/images/volumes.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::images {

ParameterDeclaration dimensions(bool automatic) {
  return integer("dimensions", automatic ? Default("3 if there is an axis z") : 2.0, {2, 3},
                 "Whether it works on each image separately (2) or on volumes (3).");
}

Port images_port() { return {"input", "Images or volumes, in the last axes."}; }

Volumes volumes_of(const ArraySpec& spec, int dimensions) {
  if (spec.rank() < dimensions) {
    throw InputError(fmt::format("it takes {}, but its input is {}",
                                 dimensions == 2 ? "images" : "volumes", describe(spec)));
  }
  Volumes shape{1, 1, spec.extent(-2), spec.extent(-1), dimensions};
  if (dimensions == 3) {
    const Axis& third = spec.axes.end()[-3];
    if (std::ranges::count(Names{"t", "c", "coil", "sample", "angle", "frame"}, third.name) > 0) {
      throw InputError(fmt::format(
          "a volume of {} would mix its axis {}; if that is depth, name it z in the input's axes",
          describe(spec), third.name));
    }
    require_even(spec, "a stage on volumes");
    shape.depth = third.size;
  }
  return shape.times(spec.size() / shape.voxels());
}

Volumes volumes_of(const ArraySpec& spec, const Parameters& parameters) {
  if (parameters.has("dimensions"))
    return volumes_of(spec, static_cast<int>(parameters.integer("dimensions")));
  return volumes_of(spec, spec.find_axis("z") == spec.rank() - 3 && spec.extent(-3) > 1 ? 3 : 2);
}

ArraySpec resized(ArraySpec spec, const Volumes& shape) {
  const std::array lengths{shape.depth, shape.height, shape.width};
  for (int back = 1; back <= shape.dimensions; ++back)
    spec = resampled(spec, spec.rank() - back, {0, 1, lengths.end()[-back]});
  return spec;
}

Derivation derive_by_volume(const ArraySpec& spec, const Volumes& shape) {
  Names warnings;
  if (spec.rank() == 3 && spec.axes[0].name == "z" && spec.extent(2) <= 4 && spec.extent(1) > 16)
    warnings.push_back(fmt::format(
        "its images are {} pixels wide; if those are colours, name the input's axes y,x,sample",
        spec.extent(2)));
  return {.outputs = {spec},
          .mixed_axes = last_axes(spec, shape.dimensions),
          .splits = leading_splits(spec, spec.rank() - shape.dimensions),
          .warnings = warnings};
}

void require_countable(const ArraySpec& spec) {
  if (spec.size() >= std::numeric_limits<std::int32_t>::max())
    throw InputError(describe(spec) +
                     " has more elements than int32 can number; --select takes fewer");
}

double sigma_along_z(const ArraySpec& spec, const Parameters& parameters) {
  const double across = spec.axes.back().spacing;
  const double along = spec.axes.end()[-3].spacing;
  const double ratio = across > 0 && along > 0 ? across / along : 1;
  return parameters.real("sigma_z", std::clamp(ratio * parameters.real("sigma"), 0.1, 250.0));
}

ParameterDeclaration sigma_z() {
  return real("sigma_z", "the same length as sigma", {0.1, 250},
              "The standard deviation along z, in volumes.", "slices");
}

}  // namespace lockstep::images
