#include "gpu/base/each.cuh"
#include "gpu/stages/images/pointwise.hpp"

namespace lockstep::gpu {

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

template struct Pointwise<float>;
template struct Pointwise<double>;

}  // namespace lockstep::gpu
