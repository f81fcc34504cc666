#include <numbers>

#include "gpu/base/each.cuh"
#include "gpu/stages/filters/bandpass.hpp"

namespace lockstep::gpu {

template <class T>
void keep_band(Complex<T>* half_spectrum, Volumes shape, double small, double large) {
  constexpr double rate = -2 * std::numbers::pi * std::numbers::pi;
  const double scale = -1 / static_cast<double>(shape.voxels());
  tabulate_voxels("keeping a band", half_spectrum, shape.half_spectrum(),
                  [=] __device__(Index i, const Voxel& at) {
                    const double exponent = rate * squared_frequency(shape, at);
                    return half_spectrum[i] * static_cast<T>(scale * exp(exponent * small * small) *
                                                             expm1(exponent * large * large));
                  });
}

template void keep_band(Complex<float>*, Volumes, double, double);
template void keep_band(Complex<double>*, Volumes, double, double);

}  // namespace lockstep::gpu
