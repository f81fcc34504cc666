#include <array>

#include "gpu/base/each.cuh"
#include "gpu/operators/convolution.hpp"

namespace lockstep::gpu {

template <class T>
void TransferFunctions<T>::filter(Complex<T>* values, Volumes grid, bool conjugate) const {
  const Index size = grid.half_spectrum().voxels();
  const T scale = 1 / static_cast<T>(grid.voxels());
  tabulate("filtering spectra", values, grid.count * size, [=, self = *this] __device__(Index i) {
    const Complex<T> factor = self.spectra[self.offset_for(i, size)] * scale;
    return values[i] * (conjugate ? conj(factor) : factor);
  });
}

template <class T>
void wrap_psf(const double* psf, Volumes shape, std::array<Index, 3> centre, Volumes grid, T* out) {
  each_voxel("placing the PSF", grid.times(1), [=] __device__(Index i, const Voxel& at) {
    const auto first = [](int position, Index middle, Index length) {
      return (position + static_cast<unsigned>(middle)) % static_cast<unsigned>(length);
    };
    double sum = 0;
    for (Index z = first(at.z, centre[0], grid.depth); z < shape.depth; z += grid.depth) {
      for (Index y = first(at.y, centre[1], grid.height); y < shape.height; y += grid.height) {
        for (Index x = first(at.x, centre[2], grid.width); x < shape.width; x += grid.width)
          sum += psf[(z * shape.height + y) * shape.width + x];
      }
    }
    out[i] = static_cast<T>(sum);
  });
}

template struct TransferFunctions<float>;
template struct TransferFunctions<double>;
template void wrap_psf(const double*, Volumes, std::array<Index, 3>, Volumes, float*);
template void wrap_psf(const double*, Volumes, std::array<Index, 3>, Volumes, double*);

}  // namespace lockstep::gpu
