#pragma once

#include "core/stages/deconvolution/definitions.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {

/// A channel's PSF on one volume of the grid, with a sum of 1 and its centre at the origin.
Vector<long double> centred_psf(HostTask& task, const deconvolution::BlurLayout& layout,
                                Index channel);

/// The half spectra of the channels' PSFs, one after the other.
template <class T>
Vector<std::complex<T>> transfer_function(HostTask& task, const deconvolution::BlurLayout& layout) {
  Vector<T> psfs;
  for (Index channel = 0; channel < layout.psfs; ++channel) {
    const Vector<long double> psf = centred_psf(task, layout, channel);
    psfs.insert(psfs.end(), psf.begin(), psf.end());
  }
  return Fourier<T>::half_spectrum(psfs, layout.grid.times(layout.psfs), task.monitor);
}

/// Writes the image's part of the padded grid to the first output.
template <class T>
void write_without_padding(HostTask& task, const deconvolution::BlurLayout& layout,
                           const Vector<T>& on_grid) {
  const auto out = task.outputs[0].writable<Stored<T>>();
  each_voxel(layout.image, {}, [&](Index i, const VoxelIndex& at) {
    out[i] = static_cast<Stored<T>>(on_grid[offset_of(layout.grid, at)]);
  });
}

}  // namespace lockstep::cpu
