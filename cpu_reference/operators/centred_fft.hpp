#pragma once

#include "cpu_reference/fourier.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu::operators {

/// The unitary DFT of each volume, with the origin at index n / 2 in both domains.
template <class T>
LinearOperator<std::complex<T>> centred_fft(const Volumes& shape, const Monitor& monitor) {
  using C = std::complex<T>;
  const auto transform = [&](bool inverse) {
    return [=](Operand<C> x) {
      const auto shifted = [&](const VoxelIndex& at) {
        const auto shift = [](Index i, Index n) {
          return i + n / 2 < n ? i + n / 2 : i + n / 2 - n;
        };
        return offset_of(shape, {at.volume, shift(at.z, shape.depth), shift(at.y, shape.height),
                                 shift(at.x, shape.width)});
      };
      Vector<C> values = x.take();
      Vector<C> work(values.size());
      each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) { work[i] = values[shifted(at)]; });
      Fourier<T>::transform(work, shape, inverse, monitor);
      const T divisor = std::sqrt(static_cast<T>(shape.voxels()));
      each_voxel(shape, {},
                 [&](Index i, const VoxelIndex& at) { values[shifted(at)] = work[i] / divisor; });
      return values;
    };
  };
  return {shape.size(), shape.size(), transform(false), transform(true)};
}

}  // namespace lockstep::cpu::operators
