#pragma once

#include "cpu_reference/fourier.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu::operators {

/// Periodic convolution of each volume; the adjoint is correlation. `transfer` holds the half
/// spectra of one or more kernels, which take turns after every `volumes_per_kernel` volumes.
template <class T>
LinearOperator<T> convolution(Vector<std::complex<T>> transfer, const Volumes& shape,
                              Index volumes_per_kernel, const Monitor& monitor) {
  const Volumes half = shape.half_spectrum();
  const Index kernels = std::ssize(transfer) / half.voxels();
  const auto spectra = shared(std::move(transfer));
  const auto filter = [&](bool correlate) {
    return [=](const Operand<T>& x) {
      auto spectrum = Fourier<T>::half_spectrum(x.values(), shape, monitor);
      const auto voxels = static_cast<T>(shape.voxels());
      each_voxel(half, {}, [&](Index i, const VoxelIndex& at) {
        const Index kernel = at.volume / volumes_per_kernel % kernels;
        const std::complex<T> factor =
            (*spectra)[i - (at.volume - kernel) * half.voxels()] / voxels;
        spectrum[i] *= correlate ? std::conj(factor) : factor;
      });
      return Fourier<T>::from_half_spectrum(std::move(spectrum), shape, monitor);
    };
  };
  return {shape.size(), shape.size(), filter(false), filter(true)};
}

}  // namespace lockstep::cpu::operators
