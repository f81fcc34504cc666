#include "gpu/operators/gradient.cuh"
#include "gpu/solvers/fista.hpp"
#include "gpu/solvers/total_variation.hpp"

namespace lockstep::gpu {
namespace {

/// A strip reads three more rows than it has, so strips are long where there are enough of them.
int strip_rows(const Volumes& shape) { return shape.size() >= Index{1} << 27 ? 128 : 32; }

/// A whole step on flat images, which reads and writes each array once, so that memory bounds it. A
/// thread goes down a strip of `Wide` columns, which must divide the width, and works out for
/// itself what it needs of the columns beside it.
template <class T, int Wide>
__global__ void __launch_bounds__(block_threads, 2)
    flat_step_kernel(const T* __restrict__ image, Strips strips, T weight, T step_size, T momentum,
                     const T* __restrict__ dual, const T* __restrict__ extrapolated,
                     T* __restrict__ next_dual, T* __restrict__ next_extrapolated, Totals* totals) {
  using Run = Pack<T, Wide>;
  const bool exists = thread_index() < strips.count();
  const Voxel top = strips.top_of(exists ? thread_index() : 0);
  const auto width = static_cast<int>(strips.shape.width);
  const auto height = static_cast<int>(strips.shape.height);
  const Index along_y = strips.shape.size();
  const Index column = offset_of(strips.shape, {top.volume, 0, 0, top.x});

  // Place c of a row is the column x + c - 2. It has a difference along x unless it is the last or
  // lies outside.
  constexpr int places = Wide + 3;
  const auto differs = [&](int c) {
    return c < 2 ? top.x + c >= 2 : c <= Wide || top.x + c - 1 < width;
  };
  const auto read = [&](const T* first, T(&row)[places], int from, int to) {
    const Run run = *reinterpret_cast<const Run*>(first);
#pragma unroll
    for (int c = from; c < to; ++c)
      row[c] = c >= 2 && c < Wide + 2       ? run.at[c - 2]
               : differs(c < 2 ? c : c - 1) ? first[c - 2]
                                            : 0;
  };
  struct Field {
    T x[places];
    T y[places];
  };
  struct Row {
    Field extrapolated;
    T smoothed[places];
  };
  // -div, where `above` is the part along y in the row before, or 0.
  const auto outflow = [&](const Field& field, int c, T above, bool has_below) {
    return ((differs(c - 1) ? field.x[c - 1] : 0) - (differs(c) ? field.x[c] : 0)) +
           (above - (has_below ? field.y[c] : 0));
  };
  const auto row_at = [&](int y, const Row& above) {
    const Index first = column + Index{min(max(y, 0), height - 1)} * width;
    Row row{};
    read(extrapolated + first, row.extrapolated.x, 0, places);
    read(extrapolated + along_y + first, row.extrapolated.y, 1, places);
    read(image + first, row.smoothed, 1, places);
#pragma unroll
    for (int c = 1; c < places; ++c)
      row.smoothed[c] -= weight * outflow(row.extrapolated, c, y > 0 ? above.extrapolated.y[c] : 0,
                                          y + 1 < height);
    return row;
  };
  const auto projected = [&](const Row& row, const Row& below, bool has_below) {
    Field field{};
#pragma unroll
    for (int c = 1; c < Wide + 2; ++c) {
      const T x = row.extrapolated.x[c] +
                  (differs(c) ? row.smoothed[c + 1] - row.smoothed[c] : 0) * step_size;
      const T y =
          row.extrapolated.y[c] + (has_below ? below.smoothed[c] - row.smoothed[c] : 0) * step_size;
      const T squares = x * x + y * y;
      const T factor = squares <= 1 ? 1 : isinf(squares) ? rhypot(x, y) : rsqrt(squares);
      field.x[c] = x * factor;
      field.y[c] = y * factor;
    }
    return field;
  };

  Totals own;
  Row row = row_at(top.y - 1, row_at(top.y - 2, {}));
  Row below = row_at(top.y, row);
  Field now_above{};
  Field before_above{};
  if (top.y > 0) {
    now_above = projected(row, below, true);
    read(dual + along_y + column + Index{top.y - 1} * width, before_above.y, 2, Wide + 2);
  }
  const int end = exists ? min(top.y + strips.rows, height) : 0;
#pragma unroll 1
  for (int y = top.y; y < end; ++y) {
    const Index i = column + Index{y} * width;
    const bool has_below = y + 1 < height;
    Field before{};
    read(dual + i, before.x, 1, Wide + 2);
    read(dual + along_y + i, before.y, 2, Wide + 2);
    row = below;
    below = row_at(y + 1, row);
    const Field now = projected(row, below, has_below);
    const auto write = [&](Index first, const T(&part)[places], const T(&earlier)[places]) {
      Run next;
      Run ahead;
#pragma unroll
      for (int k = 0; k < Wide; ++k) {
        next.at[k] = part[k + 2];
        ahead.at[k] = part[k + 2] + (part[k + 2] - earlier[k + 2]) * momentum;
      }
      *reinterpret_cast<Run*>(next_dual + first) = next;
      *reinterpret_cast<Run*>(next_extrapolated + first) = ahead;
    };
    write(i, now.x, before.x);
    write(along_y + i, now.y, before.y);
#pragma unroll
    for (int c = 2; c < Wide + 2; ++c) {
      const T after = outflow(now, c, now_above.y[c], has_below);
      own = own +
            Totals{power(after - outflow(before, c, before_above.y[c], has_below)), power(after)};
    }
    now_above = now;
    before_above = before;
  }
  store_totals(own, totals);
}

template <class E>
Part<E> step_size_of(const TotalVariation<E>& problem) {
  return static_cast<Part<E>>(quotient(0.25 / problem.shape.dimensions, problem.weight));
}

template <class E>
DeviceBuffer<Totals> change_of(Volumes shape, const E* before, const E* after) {
  return sum_voxels("measuring a change", shape, [=] __device__(Index i, const Voxel& at) {
    const E now = negative_divergence_at(after, shape, i, at);
    return Totals{power(now - negative_divergence_at(before, shape, i, at)), power(now)};
  });
}

}  // namespace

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
  const T step_size = step_size_of(*this);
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
DeviceBuffer<Totals> TotalVariation<E>::measured_step(Index k, const E* dual, const E* extrapolated,
                                                      E* next_dual, E* next_extrapolated) const {
  if constexpr (std::is_floating_point_v<E>) {
    if (shape.dimensions == 2) {
      constexpr int wide = 16 / sizeof(E);
      const Strips strips{shape, strip_rows(shape), shape.width % wide == 0 ? wide : 1};
      const Launch whole = for_each("projecting gradients", strips.count());
      const DeviceBuffer<Totals> partials(whole.blocks);
      launch(whole, strips.stride == 1 ? flat_step_kernel<E, 1> : flat_step_kernel<E, wide>, image,
             strips, static_cast<E>(weight), step_size_of(*this), static_cast<E>(fista_momentum(k)),
             dual, extrapolated, next_dual, next_extrapolated, partials.data());
      return sum_partials(partials, 1, whole.blocks);
    }
  }
  step(k, dual, extrapolated, next_dual, next_extrapolated);
  return change_of(shape, dual, next_dual);
}

template struct TotalVariation<float>;
template struct TotalVariation<double>;
template struct TotalVariation<Complex<float>>;

}  // namespace lockstep::gpu
