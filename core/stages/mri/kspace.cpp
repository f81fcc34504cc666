#include "core/stages/mri/kspace.hpp"

#include <utility>

#include <fmt/format.h>

#include "core/array/kspace.hpp"
#include "core/array/placement.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"
#include "core/stages/mri/definitions.hpp"

namespace lockstep::mri {

void require_grid(const ArraySpec& kspace) {
  if (const std::string& trajectory = kspace.attributes[attribute::trajectory]; !trajectory.empty())
    throw InputError(fmt::format(
        "it is not Cartesian k-space: its trajectory is {}; the pipeline mri-noncartesian grids it",
        trajectory));
}

KspaceLayout layout_of(const ArraySpec& kspace) {
  require_grid(kspace);
  const auto coil = kspace.find_axis("coil");
  const int space = coil ? kspace.rank() - 1 - *coil : 0;
  if (!coil || space < 2 || space > 3) {
    throw InputError(
        fmt::format("it needs an axis named coil before two or three of space, but its input is "
                    "{}; put arrange_kspace before it",
                    describe(kspace)));
  }
  const Volumes all = images::volumes_of(kspace, space);
  return {kspace.extent(*coil), all.times(all.count / kspace.extent(*coil)),
          kspace.axes[0].name == "slice" ? kspace.extent(0) : 1};
}

KspaceLayout layout_of(const InputSpecs& inputs) {
  KspaceLayout layout = layout_of(kspace_of(inputs));
  if (const Axis* sets =
          inputs.contains("maps") ? find_named(inputs.at("maps").axes, "map") : nullptr)
    layout.sets = sets->size;
  return layout;
}

ArraySpec solution_of(const InputSpecs& inputs) {
  const KspaceLayout layout = layout_of(inputs);
  ArraySpec spec = image_spec_of(kspace_of(inputs));
  if (layout.sets > 1)
    spec.axes.insert(spec.axes.end() - layout.images.dimensions, {"map", layout.sets});
  return spec;
}

std::vector<Axis> axes_of_maps(const ArraySpec& kspace, Index sets) {
  const KspaceLayout layout = layout_of(kspace);
  std::vector<Axis> axes(kspace.axes.end() - layout.images.dimensions - 1, kspace.axes.end());
  if (sets > 1) axes.insert(axes.begin(), {"map", sets});
  if (layout.slices > 1) axes.insert(axes.begin(), kspace.axes[0]);
  return axes;
}

Attributes acquisition_of(const ArraySpec& spec) {
  return spec.attributes.only({attribute::bart_dimensions.name, attribute::oversampling, "time",
                               "place", "direction", "offsets"});
}

ArraySpec image_spec_of(const ArraySpec& kspace) {
  ArraySpec spec{complex_of(kspace.dtype), kspace.axes, acquisition_of(kspace)};
  std::erase_if(spec.axes, [](const Axis& axis) { return axis.name == "coil"; });
  return spec;
}

Volumes space_of(const ArraySpec& spec, const Parameters& parameters) {
  if (parameters.has("dimensions")) return images::volumes_of(spec, parameters);
  return spec.find_axis("coil") ? layout_of(spec).samples() : images::volumes_of(spec, 2);
}

ArraySpec any_kspace(Draw& draw, Index least, Index frames, Index longest) {
  Shape space{least + draw.size(longest), least + draw.size(longest)};
  if (draw.integer(0, 3) == 0)
    space = {least + draw.size(4), least + draw.size(6), least + draw.size(9)};
  ArraySpec spec{DType::complex64, {{"t", frames}, {"coil", draw.integer(1, 4)}}, {}};
  for (const Axis& axis : unnamed_axes(space)) spec.axes.push_back(axis);
  return spec;
}

StageExample kspace_example(Draw& draw, ParameterValues parameters) {
  return {{{"input", draw.array(any_kspace(draw, 0, draw.integer(1, 3), 60))}},
          std::move(parameters)};
}

}  // namespace lockstep::mri
