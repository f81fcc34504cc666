#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/mri/trajectory.hpp"

namespace lockstep::gpu {

void fill_with_ones(Complex<float>* weights, Index count) {
  tabulate("starting weights", weights, count, [] __device__(Index) {
    return Complex<float>{1, 0};
  });
}

void divide_by_density(Complex<float>* weights, const Complex<float>* densities, Index count) {
  each("dividing by the density", count,
       [=] __device__(Index i) { weights[i].re /= densities[i].re; });
}

void store_real_parts(const Complex<float>* values, Index count, double factor, float* out) {
  tabulate(
      "taking real parts", out, count,
      [=, scale = static_cast<float>(factor)] __device__(Index i) { return values[i].re * scale; });
}

void turn_weights(RealArray points, int dimensions, const float* weights, PixelOffsets middle,
                  Complex<float>* out) {
  each("turning weights", points.count / dimensions, [=] __device__(Index i) {
    const auto along = [&](int k, Index offset) {
      return value_at(points, i * dimensions + k) * static_cast<double>(offset);
    };
    const double turns =
        along(0, middle.x) + along(1, middle.y) + (dimensions == 3 ? along(2, middle.z) : 0);
    Complex<float> phase;
    sincospif(static_cast<float>(2 * (turns - rint(turns))), &phase.im, &phase.re);
    out[i] = weights ? phase * weights[i] : phase;
  });
}

void place_point_spread(const Complex<float>* part, const Volumes& shape, PixelOffsets first,
                        Complex<float>* whole) {
  const Volumes doubled{shape.count, shape.depth + shape.along_z(shape.depth), 2 * shape.height,
                        2 * shape.width};
  each_voxel("placing the point spread", shape, [=] __device__(Index i, const Voxel& at) {
    const Voxel to{at.volume, static_cast<int>(doubled.depth / 2 + first.z + at.z),
                   static_cast<int>(shape.height + first.y + at.y),
                   static_cast<int>(shape.width + at.x)};
    if (to.y > 0 && (to.z > 0 || shape.dimensions == 2))
      whole[offset_of(doubled, to)] = part[i] * (at.x > 0 ? 2.0F : 1.0F);
  });
}

}  // namespace lockstep::gpu
