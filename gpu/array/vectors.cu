#include "gpu/base/each.cuh"

namespace lockstep::gpu {

void store_root_of_ratio(const DeviceBuffer<Totals>& totals, void* out, DType type) {
  each("taking a ratio", 1, [=, sums = totals.data()] __device__(Index) {
    const double value = sqrt(quotient(sums->first, sums->second));
    with_real_type(type, [&](auto zero) {
      *static_cast<decltype(zero)*>(out) = static_cast<decltype(zero)>(value);
    });
  });
}

DeviceBuffer<Totals> sum_partials(const DeviceBuffer<Totals>& partials, Index segments,
                                  Index length) {
  if (length == 1) return partials;
  return sum_segments("summing", segments, length,
                      [in = partials.data()] __device__(Index i) { return in[i]; });
}

void keep_finite(const float* in, Index count, float* out, Tally* not_finite) {
  constexpr int run = 8;
  each("checking values", divide_up(count, run * block_threads) * block_threads,
       [=] __device__(Index thread) {
         const Index first = thread / block_threads * block_threads * run + thread % block_threads;
         int bad = 0;
         float values[run];
#pragma unroll
         for (int k = 0; k < run; ++k)
           values[k] = first + k * block_threads < count ? in[first + k * block_threads] : 0;
#pragma unroll
         for (int k = 0; k < run; ++k) {
           const float kept = finite_or(values[k], 0, bad);
           if (out && first + k * block_threads < count) out[first + k * block_threads] = kept;
         }
         if (not_finite) add_to(not_finite, bad);
       });
}

template <class T>
void Vectors<T>::axpby(T* out, Index count, double a, const T* x, double b, const T* y) {
  tabulate("adding vectors", out, count,
           [=] __device__(Index i) { return static_cast<T>(a) * x[i] + static_cast<T>(b) * y[i]; });
}

template <class T>
void Vectors<T>::extrapolate(T* out, Index count, const T* x, double factor, const T* y) {
  tabulate("extrapolating", out, count,
           [=] __device__(Index i) { return x[i] + static_cast<T>(factor) * (x[i] - y[i]); });
}

template <class T>
DeviceBuffer<Totals> Vectors<T>::products(const T* x, const T* y, Index count) {
  return sum_segments("taking an inner product", 1, count,
                      [=] __device__(Index i) { return Totals{double{x[i]} * y[i], power(y[i])}; });
}

template <class T>
double Vectors<T>::sum(const T* x, Index count) {
  return total_of("summing", count, [=] __device__(Index i) { return Totals{x[i]}; }).first;
}

template <class T>
DeviceBuffer<Totals> Vectors<T>::distance(const T* x, const T* y, Index count) {
  return sum_segments("taking a distance", 1, count,
                      [=] __device__(Index i) { return Totals{power(x[i] - y[i]), power(y[i])}; });
}

template <class T>
void Vectors<T>::soft_threshold(T* x, Index count, int parts, double amount, double factor) {
  each("shrinking", count, [=] __device__(Index i) {
    const auto value =
        soft_thresholded(Complex<T>{x[parts * i], parts == 2 ? x[2 * i + 1] : 0}, amount) *
        static_cast<T>(factor);
    x[parts * i] = value.re;
    if (parts == 2) x[2 * i + 1] = value.im;
  });
}

template struct Vectors<float>;
template struct Vectors<double>;

}  // namespace lockstep::gpu
