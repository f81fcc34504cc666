#include <array>
#include <numbers>

#include "cpu_reference/fourier.hpp"
#include "cpu_reference/operators/nufft.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// p(r) for the offsets from `first` on, along x, y and z. It is an adjoint NUFFT of the image's
/// size, of weights that are turned by the offset of its middle.
template <class T>
Vector<std::complex<T>> point_spread(const Vector<double>& points, const Vector<T>& weights,
                                     const LinearOperator<std::complex<T>>& transform,
                                     const Volumes& images, const std::array<Index, 3>& first) {
  const std::array sizes{images.width, images.height, images.depth};
  return transform.adjoint(tabulate(std::ssize(weights), [&](Index i) {
    Wide<T> turns = 0;
    for (int k = 0; k < images.dimensions; ++k) {
      const Index middle = first[k] + sizes[k] / 2;
      turns += Wide<T>{points[i * images.dimensions + k]} * static_cast<Wide<T>>(middle);
    }
    return weights[i] *
           std::complex<T>(std::polar<Wide<T>>(1, 2 * std::numbers::pi_v<Wide<T>> * turns));
  }));
}

}  // namespace

/// p(-r) is the conjugate of p(r), so the offsets with x > 0 count twice in the DFT's real part.
void toeplitz_kernel(HostTask& task) {
  const mri::Sampling sampling = mri::own_sampling(task.input().spec(), task.parameters());
  const Volumes& images = sampling.images;
  const Volumes grids = mri::nufft_grid(images).times(images.count);
  const Vector<double> points = coordinates_of(task.input());
  with_precision(task, [&]<class T>(T) {
    const Vector<T> weights = task.inputs.contains("weights") ? load<T>(task, "weights")
                                                              : Vector<T>(sampling.values(), 1);
    const auto transform = NonCartesian<T>::nufft(points, sampling, {task.monitor.stop});
    auto spread = zeros<std::complex<T>>(grids.size());
    const int corners = 1 << (images.dimensions - 1);
    for (int corner = 0; corner < corners; ++corner) {
      task.monitor.report(static_cast<double>(corner) / corners);
      const std::array<Index, 3> first{0, -images.height * (corner % 2),
                                       -images.depth * (corner / 2)};
      const auto part = point_spread(points, weights, transform, images, first);
      each_voxel(images, {}, [&](Index i, const VoxelIndex& at) {
        const Index y = first[1] + at.y;
        const Index z = first[2] + at.z;
        if (y == -images.height || z == -images.depth) return;
        spread[offset_of(grids, {at.volume, (z + grids.depth) % grids.depth,
                                 (y + grids.height) % grids.height, at.x})] =
            part[i] * static_cast<T>(at.x > 0 ? 2 : 1);
      });
    }
    Fourier<T>::transform(spread, grids, false, {task.monitor.stop});
    store(task, "output", tabulate(grids.size(), [&](Index i) { return spread[i].real(); }));
  });
}

}  // namespace lockstep::cpu
