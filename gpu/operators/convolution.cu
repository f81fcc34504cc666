#include <array>

#include "gpu/base/each.cuh"
#include "gpu/operators/convolution.hpp"

namespace lockstep::gpu {

template <class T>
void TransferFunctions<T>::filter(Complex<T>* values, Volumes grid, bool conjugate) const {
  const Index size = grid.half_spectrum().voxels();
  const T scale = 1 / static_cast<T>(grid.voxels());
  tabulate_segments("filtering spectra", values, grid.count, size,
                    [=, self = *this] __device__(Index volume) {
                      return [=, own = values + volume * size,
                              gains = self.spectra + self.psf_of(volume) * size](Index i) {
                        const Complex<T> factor = gains[i] * scale;
                        return own[i] * (conjugate ? conj(factor) : factor);
                      };
                    });
}

template <class T>
void wrap_psf(const double* psf, Volumes shape, std::array<Index, 3> centre, Volumes grid, T* out) {
  clear(out, grid.voxels() * Index{sizeof(T)});
  // A PSF that is larger than the grid comes round onto itself.
  const Volumes reached{1, std::min(shape.depth, grid.depth), std::min(shape.height, grid.height),
                        std::min(shape.width, grid.width)};
  each_voxel("placing the PSF", reached, [=] __device__(Index, const Voxel& at) {
    double sum = 0;
    for (Index z = at.z; z < shape.depth; z += grid.depth) {
      for (Index y = at.y; y < shape.height; y += grid.height) {
        for (Index x = at.x; x < shape.width; x += grid.width)
          sum += psf[(z * shape.height + y) * shape.width + x];
      }
    }
    const auto wrapped = [](int position, Index middle, Index length) {
      return static_cast<int>((position + length - middle % length) % length);
    };
    out[offset_of(grid,
                  {0, wrapped(at.z, centre[0], grid.depth), wrapped(at.y, centre[1], grid.height),
                   wrapped(at.x, centre[2], grid.width)})] = static_cast<T>(sum);
  });
}

template struct TransferFunctions<float>;
template struct TransferFunctions<double>;
template void wrap_psf(const double*, Volumes, std::array<Index, 3>, Volumes, float*);
template void wrap_psf(const double*, Volumes, std::array<Index, 3>, Volumes, double*);

}  // namespace lockstep::gpu
