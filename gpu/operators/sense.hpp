#pragma once

#include "gpu/array/fft.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

using Complex64 = Complex<float>;

/// The shapes of multi-coil MRI. There are `sets` images for each volume of `images`, and they give
/// `coils` volumes of k-space.
struct CoilLayout {
  Volumes images;
  Index coils = 1;
  Index sets = 1;
  Index frames = images.count;  ///< The frames of each slice, which share their maps.

  [[nodiscard]] Volumes unknowns() const { return images.times(images.count * sets); }
  [[nodiscard]] Volumes samples() const { return images.times(images.count * coils); }
};

/// Where a volume has its origin: at index N / 2 of each axis, or first, as an FFT takes it.
enum class Origin { centre, first };

void apply_maps(const CoilLayout& layout, const Complex64* maps, Origin origin,
                const Complex64* image, Complex64* coil_images);
void apply_conjugate_maps(const CoilLayout& layout, const Complex64* maps, Origin origin,
                          const Complex64* coil_images, Complex64* image);

/// Moves the origin of k-space `to` the centre or the start, masks it and scales it.
void copy_measured(const CoilLayout& layout, const Complex64* measured, Origin to,
                   const Complex64* in, Complex64* out);

/// A bound on the squared norm of SENSE's operator, by Gershgorin's theorem: the greatest sum of a
/// pixel's squared maps and of their overlaps with the other sets.
double squared_norm_bound(const CoilLayout& layout, const Complex64* maps);

namespace operators {

/// Multiplies centred images by each coil's sensitivity, and sums over the sets. Null maps are 1.
/// The results have their origin at `origin`, which saves a pass before an FFT.
LinearOperator<float> coil_maps(const CoilLayout& layout, const Complex64* maps,
                                Origin origin = Origin::centre);

/// Takes an FFT's output to centred k-space, with the scale that makes the FFT unitary. It clears
/// the positions where all coils of `measured` are 0, unless that is null.
LinearOperator<float> cartesian_sampling(const CoilLayout& layout, const Complex64* measured);

/// The unitary Fourier transform, or its inverse, with the origin in the centre on both sides.
LinearOperator<float> centred_fft(FftPlans& plans, const Volumes& shape, bool inverse = false);

/// The Cartesian SENSE model of Pruessmann et al. (1999): coil maps, an FFT and a sampling mask.
LinearOperator<float> sense(FftPlans& plans, const CoilLayout& layout, const Complex64* maps,
                            const Complex64* measured);

}  // namespace operators

}  // namespace lockstep::gpu
