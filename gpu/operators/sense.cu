// A thread takes one pixel of one frame, with all of its coils.

#include <cmath>

#include "gpu/array/algorithms.hpp"
#include "gpu/base/each.cuh"
#include "gpu/operators/sense.cuh"

namespace lockstep::gpu {
namespace {

/// A pixel's offsets for its first set and coil.
struct CoilOffsets {
  Index pixel;
  Index map;
  Index centred;
  Index origin_first;

  [[nodiscard]] __device__ Index at(Origin origin) const {
    return origin == Origin::centre ? centred : origin_first;
  }
};

__device__ CoilOffsets offsets_at(const CoilLayout& layout, const Voxel& at) {
  const Volumes& shape = layout.images;
  const auto back = [](int i, Index n) {
    return static_cast<int>(i < n / 2 ? i + n - n / 2 : i - n / 2);
  };
  const Index frame = at.volume * layout.coils;
  const Index slice = static_cast<unsigned>(at.volume) / static_cast<unsigned>(layout.frames);
  return {offset_of(shape, {at.volume * layout.sets, at.z, at.y, at.x}),
          offset_of(shape, {slice * layout.sets * layout.coils, at.z, at.y, at.x}),
          offset_of(shape, {frame, at.z, at.y, at.x}),
          offset_of(shape, {frame, back(at.z, shape.depth), back(at.y, shape.height),
                            back(at.x, shape.width)})};
}

}  // namespace

void apply_maps(const CoilLayout& layout, const Complex64* maps, Origin origin,
                const Complex64* image, Complex64* coil_images) {
  each_voxel("applying maps", layout.images,
             [=, voxels = layout.images.voxels()] __device__(Index, const Voxel& at) {
               const CoilOffsets offsets = offsets_at(layout, at);
               const Complex64 value = image[offsets.pixel];
               for (Index coil = 0; coil < layout.coils; ++coil) {
                 Complex64 seen = maps ? value * maps[offsets.map + coil * voxels] : value;
                 for (Index set = 1; set < layout.sets; ++set)
                   seen += image[offsets.pixel + set * voxels] *
                           maps[offsets.map + (set * layout.coils + coil) * voxels];
                 coil_images[offsets.at(origin) + coil * voxels] = seen;
               }
             });
}

void apply_conjugate_maps(const CoilLayout& layout, const Complex64* maps, Origin origin,
                          const Complex64* coil_images, Complex64* image) {
  each_voxel("combining coils", layout.images,
             [=, voxels = layout.images.voxels()] __device__(Index, const Voxel& at) {
               const CoilOffsets offsets = offsets_at(layout, at);
               for (Index set = 0; set < layout.sets; ++set) {
                 Complex64 sum;
                 for (Index coil = 0; coil < layout.coils; ++coil) {
                   const Complex64 value = coil_images[offsets.at(origin) + coil * voxels];
                   sum +=
                       maps ? value * conj(maps[offsets.map + (set * layout.coils + coil) * voxels])
                            : value;
                 }
                 image[offsets.pixel + set * voxels] = sum;
               }
             });
}

double squared_norm_bound(const CoilLayout& layout, const Complex64* maps) {
  if (!maps) return 1;
  const Index count = layout.unknowns().size() / layout.frames;
  const DeviceBuffer<double> sums(count);
  tabulate("measuring maps", sums.data(), count,
           [=, voxels = layout.images.voxels()] __device__(Index i) {
             const Index set = i / voxels;
             const Complex64* own = maps + set * layout.coils * voxels + i % voxels;
             double sum = 0;
             for (Index coil = 0; coil < layout.coils; ++coil) sum += power(own[coil * voxels]);
             for (Index k = 1; k < layout.sets; ++k) {
               const Complex64* other =
                   own + ((set + k) % layout.sets - set % layout.sets) * layout.coils * voxels;
               Complex<double> overlap;
               for (Index at = 0; at < layout.coils * voxels; at += voxels)
                 overlap += Complex<double>{own[at].re, -own[at].im} *
                            Complex<double>{other[at].re, other[at].im};
               sum += sqrt(power(overlap));
             }
             return sum;
           });
  return greatest_value(sums.data(), count);
}

void copy_measured(const CoilLayout& layout, const Complex64* measured, Origin to,
                   const Complex64* in, Complex64* out) {
  const Index voxels = layout.images.voxels();
  const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(voxels)));
  each_voxel("sampling", layout.images, [=] __device__(Index, const Voxel& at) {
    const CoilOffsets offsets = offsets_at(layout, at);
    const bool kept = !measured || was_measured(measured + offsets.centred, layout.coils, voxels);
    const Complex64* from = in + offsets.at(to == Origin::centre ? Origin::first : Origin::centre);
    Complex64* target = out + offsets.at(to);
    for (Index coil = 0; coil < layout.coils; ++coil)
      target[coil * voxels] = kept ? from[coil * voxels] * scale : Complex64{};
  });
}

}  // namespace lockstep::gpu
