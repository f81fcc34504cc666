#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/deconvolution/wiener.hpp"

namespace lockstep::gpu {

template <class T>
void make_wiener_filter(Complex<T>* transfer, Volumes grid, double balance) {
  const Index longest = grid.longest();
  const DeviceBuffer<double> terms(3 * longest);
  tabulate("making a Wiener filter", terms.data(), 3 * longest, [=] __device__(Index i) {
    return power(2 * sinpi(static_cast<double>(i % longest) /
                           axis_at(grid, {}, static_cast<int>(i / longest)).length));
  });
  tabulate_voxels(
      "making a Wiener filter", transfer, grid.half_spectrum(),
      [=, term = terms.data()] __device__(Index i, const Voxel& at) {
        const double laplacian = term[at.x] + term[longest + at.y] + term[2 * longest + at.z];
        return transfer[i] / static_cast<T>(power(transfer[i]) + balance * power(laplacian));
      });
}

template <class T>
void reflect_onto_grid(const T* input, Volumes image, Volumes grid, T background, T* out) {
  tabulate_voxels("padding", out, grid, [=] __device__(Index, const Voxel& at) {
    const auto source = [](Index position, Index length, Index whole) {
      return static_cast<int>(
          fold(position - length < whole - position ? position : position - whole, length,
               filters::Border::reflect));
    };

    return input[offset_of(image, {at.volume, source(at.z, image.depth, grid.depth),
                                   source(at.y, image.height, grid.height),
                                   source(at.x, image.width, grid.width)})] -
           background;
  });
}

template void make_wiener_filter(Complex<float>*, Volumes, double);
template void reflect_onto_grid(const float*, Volumes, Volumes, float, float*);
template void make_wiener_filter(Complex<double>*, Volumes, double);
template void reflect_onto_grid(const double*, Volumes, Volumes, double, double*);

}  // namespace lockstep::gpu
