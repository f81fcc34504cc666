#include <array>

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/mri/trajectory.hpp"

namespace lockstep::gpu {

void fill_with_ones(Complex<float>* weights, Index count) {
  tabulate("starting weights", weights, count,
           [] __device__(Index) { return Complex<float>{1, 0}; });
}

void divide_by_density(Complex<float>* weights, const Complex<float>* densities, Index count) {
  each("dividing by the density", count,
       [=] __device__(Index i) { weights[i].re /= densities[i].re; });
}

void shrink_points(RealArray points, const Volumes& period, const Volumes& grid, double* out) {
  const auto share = [](Index part, Index whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const std::array shares{share(period.width, grid.width), share(period.height, grid.height),
                          share(period.depth, grid.depth)};
  each("scaling points", points.count, [=, dimensions = grid.dimensions] __device__(Index i) {
    const double k = value_at(points, i);
    const Index axis = i % dimensions;
    const double scale = axis == 0 ? shares[0] : axis == 1 ? shares[1] : shares[2];
    out[i] = fabs(k) <= mri::farthest_sample ? (k - rint(k)) * scale : k;
  });
}

void fold_grids(const Complex<float>* in, const Volumes& grids, const Volumes& period,
                Complex<float>* out) {
  each_voxel("folding grids", grids, [=] __device__(Index i, const Voxel& at) {
    // Cells count from the grid's middle here, where they are in the order of their frequencies.
    const auto each_alias = [](int cell, Index length, Index step, auto visit) {
      const auto whole = static_cast<int>(length);
      const int turned = cell < whole - whole / 2 ? cell + whole / 2 : cell + whole / 2 - whole;
      for (int own = turned % static_cast<int>(step); own < whole; own += static_cast<int>(step))
        visit(own < whole / 2 ? own - whole / 2 + whole : own - whole / 2);
    };
    Complex<float> sum;
    each_alias(at.z, grids.depth, period.depth, [&](int z) {
      each_alias(at.y, grids.height, period.height, [&](int y) {
        each_alias(at.x, grids.width, period.width,
                   [&](int x) { sum += in[offset_of(grids, {at.volume, z, y, x})]; });
      });
    });
    out[i] = sum;
  });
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
  const Volumes doubled = mri::doubled(shape);
  each_voxel("placing the point spread", shape, [=] __device__(Index i, const Voxel& at) {
    const Voxel to{at.volume, static_cast<int>(doubled.depth / 2 + first.z + at.z),
                   static_cast<int>(shape.height + first.y + at.y),
                   static_cast<int>(shape.width + at.x)};
    if (to.y > 0 && (to.z > 0 || shape.dimensions == 2))
      whole[offset_of(doubled, to)] = part[i] * (at.x > 0 ? 2.0F : 1.0F);
  });
}

}  // namespace lockstep::gpu
