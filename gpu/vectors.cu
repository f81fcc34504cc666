#include <cmath>

#include "gpu/each.cuh"

namespace lockstep::gpu {

void store_root_of_ratio(const DeviceBuffer<Totals>& totals, void* out, DType type) {
  each("taking a ratio", 1, [=, sums = totals.data()] __device__(Index) {
    const double value = sqrt(quotient(sums->first, sums->second));
    with_real_type(type, [&](auto zero) {
      *static_cast<decltype(zero)*>(out) = static_cast<decltype(zero)>(value);
    });
  });
}

DeviceBuffer<Totals> reduce_partials(const DeviceBuffer<Totals>& partials, Index segments,
                                     Index length, Reduction how) {
  if (length == 1) return partials;
  const auto term = [in = partials.data()] __device__(Index i) { return in[i]; };
  return how == Reduction::sum
             ? reduce_segments<Reduction::sum>("summing", segments, length, term)
             : reduce_segments<Reduction::greatest>("finding the greatest", segments, length, term);
}

template <class T>
void Vectors<T>::weigh(T* out, Index count, double a, const T* x, double b, const T* y) {
  tabulate("adding vectors", out, count,
           [=] __device__(Index i) { return static_cast<T>(a) * x[i] + static_cast<T>(b) * y[i]; });
}

template <class T>
void Vectors<T>::extend(T* out, Index count, const T* x, double factor, const T* y) {
  tabulate("extrapolating", out, count,
           [=] __device__(Index i) { return x[i] + static_cast<T>(factor) * (x[i] - y[i]); });
}

template <class T>
DeviceBuffer<Totals> Vectors<T>::products(const T* x, const T* y, Index count) {
  return reduce_segments<Reduction::sum>(
      "taking an inner product", 1, count,
      [=] __device__(Index i) { return Totals{double{x[i]} * y[i], power(y[i])}; });
}

template <class T>
DeviceBuffer<Totals> Vectors<T>::distance(const T* x, const T* y, Index count) {
  return reduce_segments<Reduction::sum>("taking a distance", 1, count, [=] __device__(Index i) {
    return Totals{power(x[i] - y[i]), power(y[i])};
  });
}

template <class T>
void Vectors<T>::advance(T* out, Index count, const T* x, double sign, const T* y, Conjugacy step) {
  each("taking a step", count, [=] __device__(Index i) {
    const double curvature =
        step.image->second + (step.penalty > 0 ? step.penalty * step.direction->second : 0);
    out[i] = x[i] + static_cast<T>(sign * quotient(step.before->first, curvature)) * y[i];
  });
}

template <class T>
void Vectors<T>::turn(T* out, Index count, const T* gradient, const T* direction, const Totals* now,
                      const Totals* before, Yardstick by, T* residual) {
  each("turning", count, [=] __device__(Index i) {
    out[i] = gradient[i] + static_cast<T>(quotient(now->second, before->second)) * direction[i];
    if (i == 0)
      *residual = static_cast<T>(
          quotient(sqrt(now->second), *by.scale + *by.gain * sqrt(by.remainder->second)));
  });
}

template <class T>
Totals Vectors<T>::extremes(const T* x, Index count) {
  return total_of<Reduction::greatest>("finding a range", count, [=] __device__(Index i) {
    return isfinite(x[i]) ? Totals{-x[i], x[i]} : neutral(Reduction::greatest);
  });
}

template <class T>
double Vectors<T>::greatest_magnitude(const T* x, Index count, int parts) {
  return std::sqrt(
      total_of<Reduction::greatest>("finding the greatest", count, [=] __device__(Index i) {
        return Totals{power(x[parts * i]) + (parts == 2 ? power(x[2 * i + 1]) : 0)};
      }).first);
}

template <class T>
void Vectors<T>::shrink(T* x, Index count, int parts, double amount, double factor) {
  each("shrinking", count, [=] __device__(Index i) {
    const auto value = shrunk(Complex<T>{x[parts * i], parts == 2 ? x[2 * i + 1] : 0}, amount) *
                       static_cast<T>(factor);
    x[parts * i] = value.re;
    if (parts == 2) x[2 * i + 1] = value.im;
  });
}

template struct Vectors<float>;
template struct Vectors<double>;

}  // namespace lockstep::gpu
