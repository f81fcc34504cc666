#pragma once

#include <array>

#include "core/stages/images/volumes.hpp"
#include "gpu/vectors.hpp"

namespace lockstep::gpu {

/// The floors in Richardson-Lucy's definition.
struct Floors {
  double weight;
  double blurred;
  double gradient;
  double ahead;
};

/// Images, and the grid that they are transformed on.
template <class T>
struct Deblurring {
  Volumes image;
  Volumes grid;
  const T* input;
  T background;
  Floors floors;
  Index psfs;
  Index volumes_per_psf;

  /// Wraps a PSF onto one volume of the grid, with its centre (z, y, x) at the origin.
  void place_psf(const double* psf, Volumes shape, std::array<Index, 3> centre, T* out) const;

  /// Multiplies `count` spectra by the transfer function or its conjugate, and normalises them.
  void filter(Complex<T>* spectra, Index count, const Complex<T>* transfer, bool conjugate) const;

  void make_wiener(Complex<T>* transfer, double balance) const;
  void reflect_onto_grid(T* out) const;
  void cut_from_grid(const T* in, T* out) const;

  /// 1 on the image, in one volume of the grid.
  void mark_image(T* out) const;

  /// Gives each volume's mean, and an estimate that is flat at it.
  void start_flat(T* levels, T* estimate) const;

  /// Replaces the blurred estimate by the data over it. Gives the squared misfit and the squared
  /// data.
  [[nodiscard]] DeviceBuffer<Totals> divide(T* blurred, const T* levels) const;

  /// Replaces the correction by the next estimate.
  void correct(T* correction, const T* from, const T* weight, const T* levels, double tv) const;

  void look_ahead(const T* estimate, const T* before, const T* change, const T* earlier_change,
                  T* ahead) const;
};

}  // namespace lockstep::gpu
