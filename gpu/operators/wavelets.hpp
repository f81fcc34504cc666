#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

/// The forward transform of haar_wavelets, fused with a soft threshold of `amount` on all bands but
/// the mean.
void analyse_wavelets(const Complex<float>* image, Volumes shape, int step, double amount,
                      Complex<float>* bands);
void synthesise_wavelets(const Complex<float>* bands, Volumes shape, int step,
                         Complex<float>* image);

namespace operators {

/// One level of undecimated Haar wavelets on complex volumes, over cells whose corners are `step`
/// apart. It gives a band for each corner, the mean first. Its adjoint is also its left inverse.
inline LinearOperator<float> haar_wavelets(const Volumes& shape, int step) {
  return {2 * shape.size(), 2 * shape.size() << shape.dimensions,
          [=](const float* image, float* bands) {
            analyse_wavelets(as_complex(image), shape, step, 0, as_complex(bands));
          },
          [=](const float* bands, float* image) {
            synthesise_wavelets(as_complex(bands), shape, step, as_complex(image));
          }};
}

}  // namespace operators

}  // namespace lockstep::gpu
