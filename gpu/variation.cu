#include "gpu/variation.cuh"
#include "gpu/variation.hpp"

namespace lockstep::gpu {

template <class E>
void Variation<E>::smooth(const E* field, E* out) const {
  tabulate_places("smoothing", out, shape,
                  [field, self = *this] __device__(Index i, const Place& at) {
                    return self.image[i] -
                           inflow_at(field, self.shape, i, at) * static_cast<Part<E>>(self.weight);
                  });
}

template <class E>
void Variation<E>::step(Index k, const E* dual, const E* ahead, E* next_dual, E* next_ahead) const {
  using T = Part<E>;
  const DeviceBuffer<E> smoothed(shape.size());
  smooth(ahead, smoothed.data());
  const auto pace = static_cast<T>(quotient(0.25 / shape.dimensions, weight));
  const T inertia = static_cast<T>(k - 1) / static_cast<T>(k + 2);
  each_place("projecting gradients", shape,
             [=, shape = shape, u = smoothed.data()] __device__(Index i, const Place& at) {
               E moved[3] = {};
               E before[3] = {};
               double squares = 0;
#pragma unroll
               for (int axis = 0; axis < 3; ++axis) {
                 if (axis == shape.dimensions) break;
                 before[axis] = dual[axis * shape.size() + i];
                 moved[axis] =
                     ahead[axis * shape.size() + i] + slope_at(u, shape, i, at, axis) * pace;
                 squares += power(moved[axis]);
               }
               const auto factor = static_cast<T>(squares <= 1 ? 1 : rsqrt(squares));
#pragma unroll
               for (int axis = 0; axis < 3; ++axis) {
                 if (axis == shape.dimensions) break;
                 const E now = next_dual[axis * shape.size() + i] = moved[axis] * factor;
                 next_ahead[axis * shape.size() + i] = now + (now - before[axis]) * inertia;
               }
             });
}

template <class E>
DeviceBuffer<Totals> Variation<E>::change(const E* before, const E* after) const {
  return sum_places("measuring a change", shape,
                    [=, shape = shape] __device__(Index i, const Place& at) {
                      const E now = inflow_at(after, shape, i, at);
                      return Totals{power(now - inflow_at(before, shape, i, at)), power(now)};
                    });
}

template struct Variation<float>;
template struct Variation<double>;
template struct Variation<Complex<float>>;

}  // namespace lockstep::gpu
