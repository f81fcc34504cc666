#include <cmath>
#include <numbers>

#include "gpu/each.cuh"
#include "gpu/order.cuh"
#include "gpu/stages/images/kernels.hpp"

namespace lockstep::gpu {
namespace {

/// `planes` holds the input's plane for each of the output's, or -1; it is null if they are the
/// same.
template <class Word>
void remap_planes(const void* in, void* out, const Index* planes, Index count, MappedAxis down,
                  MappedAxis across, filters::Border border) {
  tabulate_places("moving elements", static_cast<Word*>(out), {count, 1, down.to, across.to},
                  [=] __device__(Index, const Place& at) {
                    const Index plane = planes ? planes[at.volume] : at.volume;
                    const Index y = fold(down.first + down.step * at.y, down.from, border);
                    const Index x = fold(across.first + across.step * at.x, across.from, border);
                    return (plane | y | x) < 0 ? Word{}
                                               : static_cast<const Word*>(
                                                     in)[(plane * down.from + y) * across.from + x];
                  });
}

template <class T>
struct Straddle {
  Index low;
  Index high;
  T part;

  /// A sample with no weight is not read, so its NaN does not spread.
  template <class Read>
  [[nodiscard]] __device__ T blend(Read read) const {
    const T first = low < 0 ? 0 : read(low);
    const T second = high < 0 || part == 0 ? 0 : read(high);
    return (1 - part) * first + part * second;
  }
};

__device__ double shift_of(const Resampling& how, const Place& at, int axis) {
  if (!how.shifts) return 0;
  const Index frame =
      static_cast<unsigned>(at.volume) / static_cast<unsigned>(how.volumes_per_shift);
  return how.shifts[(frame + 1) * how.from.dimensions + axis - 3];
}

/// The position is rounded as the definition has it, with no fused multiply-add.
template <class T>
__device__ Straddle<T> straddle(const Resampling& how, const Place& at, int axis, Index length) {
  const auto& row = how.matrix[axis];
  double position =
      __dmul_rn(row[0], at.z) + __dmul_rn(row[1], at.y) + row[3] + shift_of(how, at, axis);
  position = fmin(fmax(position + __dmul_rn(row[2], at.x), -1e15), 1e15);
  const double whole = floor(how.nearest ? position + 0.5 : position);
  const auto index = static_cast<Index>(whole);
  return {fold(index, length, how.border), fold(index + 1, length, how.border),
          how.nearest ? 0 : static_cast<T>(position - whole)};
}

template <class T>
__device__ T resampled(const T* in, const Resampling& how, const Place& at) {
  const Volumes& from = how.from;
  const Straddle<T> down = straddle<T>(how, at, 1, from.height);
  const Straddle<T> across = straddle<T>(how, at, 2, from.width);
  const auto in_slice = [&](Index z) {
    const T* slice = in + (at.volume * from.depth + z) * from.height * from.width;
    return down.blend(
        [&](Index y) { return across.blend([&](Index x) { return slice[y * from.width + x]; }); });
  };
  return from.dimensions == 2 ? in_slice(0) : straddle<T>(how, at, 0, from.depth).blend(in_slice);
}

/// Linear interpolation within an image. Returns false, having written nothing, unless all of a
/// thread's pixels come from its inside.
template <class T>
__device__ bool resample_inside(const T* __restrict__ in, T* __restrict__ out,
                                const Resampling& how, const Place& top) {
  constexpr double rounder =
      0x1.8p52;  // Added with rounding down, it leaves the floor in the low word.
  const Index lengths[2] = {how.from.height, how.from.width};
  int whole[each_per_thread][2];
  T part[each_per_thread][2];
  bool inside = top.y + each_per_thread <= how.to.height;
#pragma unroll
  for (int axis = 0; axis < 2; ++axis) {
    const auto& row = how.matrix[axis + 1];
    const double shift = shift_of(how, top, axis + 1);
    const auto last = static_cast<double>(lengths[axis] - 1);
#pragma unroll
    for (int k = 0; k < each_per_thread; ++k) {
      const double position = __dmul_rn(row[1], static_cast<double>(top.y) + k) + row[3] + shift +
                              __dmul_rn(row[2], top.x);
      const double rounded = __dadd_rd(position, rounder);
      inside = inside && position >= 0 && position < last;
      whole[k][axis] = __double2loint(rounded);
      part[k][axis] = static_cast<T>(position - (rounded - rounder));
    }
  }
  if (!inside) return false;
  const auto blend = [](T first, T second, T weight) {
    return (1 - weight) * first + weight * (weight == 0 ? 0 : second);
  };
  T values[each_per_thread];
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    const T* above = in + (top.volume * lengths[0] + whole[k][0]) * lengths[1] + whole[k][1];
    const T* below = above + lengths[1];
    values[k] = blend(blend(above[0], above[1], part[k][1]), blend(below[0], below[1], part[k][1]),
                      part[k][0]);
  }
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k)
    out[offset_of(how.to, top) + k * how.to.width] = values[k];
  return true;
}

template <class T>
__global__ void __launch_bounds__(block_threads, 4)
    resample_kernel(const T* in, T* out, Resampling how, Tiling tiling) {
  const Place top = tiling.first_place();
  if (!is_within(how.to, top) ||
      (how.from.dimensions == 2 && !how.nearest && resample_inside(in, out, how, top)))
    return;
  visit_places(tiling, [&](Index i, const Place& at) { out[i] = resampled(in, how, at); });
}

__global__ void plane_table_kernel(Index* planes, Index count, const MappedAxis* axes, int rank,
                                   filters::Border border) {
  if (thread_index() >= count) return;
  Index rest = thread_index();
  Index plane = 0;
  Index stride = 1;
  for (int axis = rank - 1; axis >= 0 && plane >= 0; --axis) {
    const Index index =
        fold(axes[axis].first + axes[axis].step * (rest % axes[axis].to), axes[axis].from, border);
    plane = index < 0 ? -1 : plane + index * stride;
    rest /= axes[axis].to;
    stride *= axes[axis].from;
  }
  planes[thread_index()] = plane;
}

}  // namespace

void remap(const void* in, void* out, Index width, std::vector<MappedAxis> axes,
           filters::Border border) {
  axes.insert(axes.begin(), 2, MappedAxis{});
  const int leading = static_cast<int>(axes.size()) - 2;
  Index count = 1;
  bool moved = false;
  for (int axis = 0; axis < leading; ++axis) {
    count *= axes[axis].to;
    moved = moved || axes[axis].first != 0 || axes[axis].to != axes[axis].from;
  }
  const DeviceBuffer<Index> planes(count);
  if (moved)
    launch(for_each("finding planes", count), plane_table_kernel, planes.data(), count,
           DeviceBuffer(axes).data(), leading, border);
  auto move = remap_planes<Complex<double>>;
  if (width == 1) move = remap_planes<std::uint8_t>;
  if (width == 2) move = remap_planes<std::uint16_t>;
  if (width == 4) move = remap_planes<std::uint32_t>;
  if (width == 8) move = remap_planes<std::uint64_t>;
  move(in, out, moved ? planes.data() : nullptr, count, axes[leading], axes.back(), border);
}

template <class T>
void Geometry<T>::bin(const T* in, T* out, Volumes from, Volumes to, int side, bool mean) {
  const int deep = from.dimensions == 3 ? side : 1;
  const T divisor = mean ? static_cast<T>(deep * side * side) : 1;
  tabulate_places("binning", out, to, [=] __device__(Index, const Place& at) {
    T sum = 0;
    for (int line = 0; line < deep * side; ++line) {
      const T* row = in + offset_of(from, {at.volume, at.z * deep + line / side,
                                           at.y * side + line % side, at.x * side});
      for (int x = 0; x < side; ++x) sum += row[x];
    }
    return sum / divisor;
  });
}

template <class T>
void Geometry<T>::resample(const T* in, T* out, const Resampling& how) {
  const Tiling tiling{how.to};
  launch({"resampling", tiling.blocks()}, resample_kernel<T>, in, out, how, tiling);
}

template <class T>
void Geometry<T>::window(const T* in, Complex<T>* out, Volumes shape) {
  const auto sum = reduce_segments<Reduction::sum>(
      "taking a mean", 1, shape.size(), [=] __device__(Index i) { return Totals{in[i]}; });
  each_place("windowing", shape, [=, total = sum.data()] __device__(Index i, const Place& at) {
    double value = in[i] - total->first / static_cast<double>(shape.size());
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const AxisView view = axis_at(shape, at, axis);
      value *= power(sinpi((view.position + 0.5) / view.length));
    }
    out[i] = {static_cast<T>(value), 0};
  });
}

template <class T>
bool Geometry<T>::whiten(const Complex<T>* frame, const Complex<T>* reference, Complex<T>* out,
                         Volumes shape, double floor, double width) {
  const double sum = total_of("summing a spectrum", shape.size(), [=] __device__(Index i) {
                       return Totals{sqrt(power(frame[i])) * sqrt(power(reference[i]))};
                     }).first;
  const double least = floor * sum / static_cast<double>(shape.size());
  const double rate = -2 * power(std::numbers::pi * width);
  each_place("whitening", shape, [=] __device__(Index i, const Place& at) {
    auto cross = Complex<double>{frame[i].re, frame[i].im} *
                 Complex<double>{reference[i].re, -reference[i].im};
    cross = cross *
            quotient(exp(rate * squared_frequency(shape, at)), hypot(cross.re, cross.im) + least);
    out[i] = {static_cast<T>(cross.re), static_cast<T>(cross.im)};
  });
  return std::isfinite(sum);
}

template <class T>
Index Geometry<T>::peak(const Complex<T>* surface, Index count) {
  const auto top = reduce_segments<Reduction::greatest>(
      "finding a peak", 1, count, [=] __device__(Index i) { return Totals{surface[i].re}; });
  return static_cast<Index>(
      -total_of<Reduction::greatest>(
           "finding a peak", count,
           [=, value = top.data()] __device__(Index i) {
             return Totals{-static_cast<double>(surface[i].re == value->first ? i : count - 1)};
           })
           .first);
}

template struct Geometry<float>;
template struct Geometry<double>;

}  // namespace lockstep::gpu
