#include "gpu/operators/gradient.cuh"
#include "gpu/solvers/fista.hpp"
#include "gpu/solvers/total_variation.hpp"

namespace lockstep::gpu {

template <class E>
void TotalVariation<E>::smooth(const E* field, E* out) const {
  tabulate_voxels(
      "smoothing", out, shape, [field, self = *this] __device__(Index i, const Voxel& at) {
        return self.image[i] -
               negative_divergence_at(field, self.shape, i, at) * static_cast<Part<E>>(self.weight);
      });
}

template <class E>
void TotalVariation<E>::step(Index k, const E* dual, const E* extrapolated, E* next_dual,
                             E* next_extrapolated) const {
  using T = Part<E>;
  const DeviceBuffer<E> smoothed(shape.size());
  smooth(extrapolated, smoothed.data());
  const auto step_size = static_cast<T>(quotient(0.25 / shape.dimensions, weight));
  const auto momentum = static_cast<T>(fista_momentum(k));
  each_voxel("projecting gradients", shape,
             [=, shape = shape, u = smoothed.data()] __device__(Index i, const Voxel& at) {
               E moved[3] = {};
               E before[3] = {};
               double squares = 0;
#pragma unroll
               for (int axis = 0; axis < 3; ++axis) {
                 if (axis == shape.dimensions) break;
                 before[axis] = dual[axis * shape.size() + i];
                 moved[axis] = extrapolated[axis * shape.size() + i] +
                               difference_at(u, shape, i, at, axis) * step_size;
                 squares += power(moved[axis]);
               }
               const auto factor = static_cast<T>(squares <= 1 ? 1 : rsqrt(squares));
#pragma unroll
               for (int axis = 0; axis < 3; ++axis) {
                 if (axis == shape.dimensions) break;
                 const E now = next_dual[axis * shape.size() + i] = moved[axis] * factor;
                 next_extrapolated[axis * shape.size() + i] = now + (now - before[axis]) * momentum;
               }
             });
}

template <class E>
DeviceBuffer<Totals> TotalVariation<E>::change(const E* before, const E* after) const {
  return sum_voxels(
      "measuring a change", shape, [=, shape = shape] __device__(Index i, const Voxel& at) {
        const E now = negative_divergence_at(after, shape, i, at);
        return Totals{power(now - negative_divergence_at(before, shape, i, at)), power(now)};
      });
}

template struct TotalVariation<float>;
template struct TotalVariation<double>;
template struct TotalVariation<Complex<float>>;

}  // namespace lockstep::gpu
