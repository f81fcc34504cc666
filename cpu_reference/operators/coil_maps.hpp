#pragma once

#include <memory>

#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu::operators {

/// Calls `visit` with the offsets of a pixel, of a coil's view of it, and of the map between them.
/// A pixel's sets and coils are visited in order, on one thread.
template <class Visit>
void each_coil_pixel(const mri::KspaceLayout& layout, Visit visit) {
  const Index voxels = layout.images.voxels();
  const Index frames = layout.frames();
  each_voxel(layout.images, {}, [&](Index pixel, const VoxelIndex& at) {
    const Index voxel = pixel - at.volume * voxels;
    for (Index set = 0; set < layout.sets; ++set) {
      const Index maps = (at.volume / frames * layout.sets + set) * layout.coils;
      for (Index coil = 0; coil < layout.coils; ++coil)
        visit((at.volume * layout.sets + set) * voxels + voxel,
              (at.volume * layout.coils + coil) * voxels + voxel, (maps + coil) * voxels + voxel);
    }
  });
}

/// Gives each coil's image: the sum over the sets of a set's image times its sensitivity map. The
/// maps are ordered by slice, set and coil, and serve all frames.
template <class C>
LinearOperator<C> coil_maps(const std::shared_ptr<const Vector<C>>& maps,
                            const mri::KspaceLayout& layout) {
  const auto forward = [=](const Operand<C>& x) {
    const Vector<C>& image = x.values();
    Vector<C> coils(layout.samples().size());
    each_coil_pixel(layout, [&](Index pixel, Index seen, Index map) {
      coils[seen] += (*maps)[map] * image[pixel];
    });
    return coils;
  };
  const auto adjoint = [=](const Operand<C>& y) {
    const Vector<C>& coils = y.values();
    Vector<C> image(layout.unknowns().size());
    each_coil_pixel(layout, [&](Index pixel, Index seen, Index map) {
      image[pixel] += std::conj((*maps)[map]) * coils[seen];
    });
    return image;
  };
  return {layout.unknowns().size(), layout.samples().size(), forward, adjoint};
}

}  // namespace lockstep::cpu::operators
