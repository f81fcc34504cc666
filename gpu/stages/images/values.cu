#include <limits>

#include "gpu/each.cuh"
#include "gpu/stages/images/elements.cuh"

namespace lockstep::gpu {
namespace {

template <class T>
__device__ T narrowed(double value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    if (isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    value = rint(fmax(value, static_cast<double>(Limits::lowest())));
  }
  return static_cast<T>(value);
}

template <class To>
__global__ void cast_kernel(Elements in, To* __restrict__ out, double step, double offset) {
  const Index first = Index{blockIdx.x} * block_threads * each_per_thread + threadIdx.x;
  double values[each_per_thread];
  with_type(in.type, [&](auto zero) {
#pragma unroll
    for (int k = 0; k < each_per_thread; ++k)
      values[k] = static_cast<double>(static_cast<const decltype(zero)*>(
          in.data)[min(first + k * block_threads, in.count - 1)]);
  });
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    if (first + k * block_threads < in.count)
      out[first + k * block_threads] =
          narrowed<To>(step == 1 && offset == 0 ? values[k] : (values[k] - offset) / step);
  }
}

}  // namespace

void cast_elements(Elements in, void* out, DType to, double step, double offset) {
  if (is_integer(in.type) && is_integer(to) && size_of(in.type) + size_of(to) == 16) {
    // float64 does not hold these. Only a value whose top bit is set is beyond the other type.
    const auto* bits = static_cast<const std::int64_t*>(in.data);
    const std::int64_t limit = to == DType::int64 ? std::numeric_limits<std::int64_t>::max() : 0;
    return tabulate("converting", static_cast<std::int64_t*>(out), in.count,
                    [=, same = in.type == to] __device__(Index i) {
                      return same || bits[i] >= 0 ? bits[i] : limit;
                    });
  }
  with_type(to, [&](auto zero) {
    using To = decltype(zero);
    launch(for_each("converting", divide_up(in.count, each_per_thread)), cast_kernel<To>, in,
           static_cast<To*>(out), step, offset);
  });
}

template <class T>
void Pointwise<T>::rescale(const T* in, T* out, Index count, Rescaling how) {
  tabulate("rescaling", out, count, [=] __device__(Index i) {
    const double t = how.flat ? 0 : (in[i] - how.low) * how.scale;
    return isnan(in[i]) ? in[i]
                        : static_cast<T>(how.from + __dmul_rn(t > 0 ? fmin(t, 1.0) : 0, how.span));
  });
}

template <class T>
void Pointwise<T>::take(const Complex<T>* in, T* out, Index count, Component part) {
  tabulate("taking parts", out, count, [=] __device__(Index i) {
    const Complex<T> z = in[i];
    if (part == Component::magnitude) return hypot(z.re, z.im);
    if (part == Component::phase) return atan2(z.im, z.re);
    return part == Component::real ? z.re : z.im;
  });
}

template <class T>
void Pointwise<T>::look_up(const T* in, T* out, Index count, Bins bins, const double* table) {
  tabulate("equalising", out, count, [=] __device__(Index i) {
    if (!isfinite(in[i])) return in[i];
    return static_cast<T>(
        table[bins.scale == 0
                  ? 0
                  : min(static_cast<Index>((in[i] - bins.low) * bins.scale), bins.count - 1)]);
  });
}

template <class T>
void Pointwise<T>::mark(const T* in, std::uint8_t* out, Index count, double level, bool above) {
  tabulate("thresholding", out, count, [=] __device__(Index i) {
    return static_cast<std::uint8_t>(above ? in[i] > level : in[i] <= level);
  });
}

template <class T>
double Pointwise<T>::similarity(const T* a, const T* b, Volumes shape, double range) {
  constexpr int side = 7;
  const int deep = shape.dimensions == 3 ? side : 1;
  const double count = deep * side * side;
  const Volumes windows{shape.count, shape.depth - deep + 1, shape.height - side + 1,
                        shape.width - side + 1};
  return sum_places("scoring", windows,
                    [=] __device__(Index, const Place& at) {
                      const Index corner = offset_of(shape, at);
                      double sum_a = 0;
                      double sum_b = 0;
                      double squares = 0;
                      double products = 0;
                      for (int line = 0; line < deep * side; ++line) {
                        const Index row =
                            corner + (line / side * shape.height + line % side) * shape.width;
                        for (int k = 0; k < side; ++k) {
                          const double x = double{a[row + k]} - a[corner];
                          const double y = double{b[row + k]} - b[corner];
                          sum_a += x;
                          sum_b += y;
                          squares += x * x + y * y;
                          products += x * y;
                        }
                      }
                      const double mean_a = a[corner] + sum_a / count;
                      const double mean_b = b[corner] + sum_b / count;
                      const double light = power(0.01 * range);
                      const double contrast = power(0.03 * range) * (count - 1);
                      return Totals{(2 * mean_a * mean_b + light) /
                                    (power(mean_a) + power(mean_b) + light) *
                                    ((2 * (products - sum_a * sum_b / count) + contrast) /
                                     (squares - (power(sum_a) + power(sum_b)) / count + contrast))};
                    })
      .front()
      .first;
}

template struct Pointwise<float>;
template struct Pointwise<double>;

}  // namespace lockstep::gpu
