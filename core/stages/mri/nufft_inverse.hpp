#pragma once

#include "core/array/spec.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::mri {

/// The ellipsoid about an image's middle that its readouts resolve.
struct ReadoutField {
  explicit ReadoutField(const ArraySpec& coil_images);

  [[nodiscard]] constexpr bool holds(Index z, Index y, Index x) const {
    const auto part = [](Index i, Index length, Index weight) {
      return (2 * i + 1 - length) * (2 * i + 1 - length) * weight;
    };
    return part(z, shape.depth, along_z) + part(y, shape.height, along_y) +
               part(x, shape.width, along_x) <=
           unit;
  }

  /// The weights are `unit` over the squared diameters, so that all backends draw one outline.
  static constexpr Index unit = Index{1} << 32;
  Volumes shape;
  Index along_z = 0;
  Index along_y = 0;
  Index along_x = 0;
};

}  // namespace lockstep::mri
