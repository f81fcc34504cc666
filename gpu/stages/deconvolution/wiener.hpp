#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {

/// Replaces each transfer function H by H / (|H|^2 + balance |L|^2), where L is the Laplacian's.
template <class T>
void make_wiener_filter(Complex<T>* transfer, Volumes grid, double balance);

/// Extends the images over the grid by reflection, less the background.
template <class T>
void reflect_onto_grid(const T* input, Volumes image, Volumes grid, T background, T* out);

}  // namespace lockstep::gpu
