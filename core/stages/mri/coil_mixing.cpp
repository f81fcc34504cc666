#include "core/stages/mri/coil_mixing.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.hpp"

namespace lockstep::mri {
namespace {

primitives::AxisLines lines_around(const ArraySpec& spec, int axis) {
  return {spec.size() / spec.extent(axis) / spec.stride(axis), spec.extent(axis),
          spec.stride(axis)};
}

}  // namespace

primitives::AxisLines coil_lines(const ArraySpec& spec) {
  constexpr Index most_coils = 1024;
  const auto axis = spec.find_axis("coil");
  if (!axis || spec.extent(*axis) > most_coils)
    throw InputError(fmt::format(
        "it needs an axis named coil, of up to {}, but it has {}; put arrange_kspace before it",
        most_coils, describe(spec)));
  return lines_around(spec, *axis);
}

primitives::AxisLines noise_lines(const ArraySpec& noise, Index coils) {
  const Shape shape = noise.shape();
  std::optional<int> axis = noise.find_axis("coil");
  if (!axis && std::ranges::count(shape, coils) == 1)
    axis = static_cast<int>(std::ranges::find(shape, coils) - shape.begin());
  if (!axis || noise.extent(*axis) != coils || !is_complex(noise.dtype))
    throw InputError(fmt::format(
        "its noise must be complex samples with one axis of its {}, but it is {}; name that axis "
        "coil with --set noise.axes=..., and whiten before any compress_coils",
        counted(coils, "coil"), describe(noise)));
  return lines_around(noise, *axis);
}

Index slices_of(const ArraySpec& spec) { return spec.axes[0].name == "slice" ? spec.extent(0) : 1; }

void refuse_noise() { throw InputError("its noise has values that are not finite"); }

}  // namespace lockstep::mri
