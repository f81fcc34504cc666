#include "gpu/operators/nufft.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"
#include "gpu/stages/mri/trajectory.hpp"

namespace lockstep::gpu {

/// The point spread is twice the image's size. Its half with x >= 0 is made in parts of the image's
/// size, each by an adjoint NUFFT, and the other half is its conjugate.
void toeplitz_kernel(Task& task) {
  const mri::Sampling sampling = mri::own_sampling(task.spec(), task.parameters());
  const Volumes& shape = sampling.images;
  const Volumes doubled = mri::doubled(shape);
  const DeviceBuffer<Complex64> whole(doubled.size());
  clear(whole.data(), doubled.size() * Index{sizeof(Complex64)});
  {
    const RealArray points = points_of(task, "input");
    const Nufft plan(points, sampling);
    const DeviceBuffer<Complex64> turned(sampling.values());
    const DeviceBuffer<Complex64> part(shape.size());
    for (Index z = 0; z >= -shape.along_z(shape.depth); z -= shape.depth) {
      for (const Index y : {Index{0}, -shape.height}) {
        turn_weights(points, shape.dimensions,
                     task.has("weights") ? task.input<float>("weights") : nullptr,
                     {shape.width / 2, y + shape.height / 2, z + shape.depth / 2}, turned.data());
        plan.adjoint(turned.data(), nullptr, part.data());
        place_point_spread(part.data(), shape, {0, y, z}, whole.data());
      }
    }
  }
  const Volumes grids = mri::nufft_grid(shape).times(shape.count);
  const DeviceBuffer<Complex64> spectra(grids.size());
  PaddedFft(doubled, grids, false).forward(whole.data(), shape.count, spectra.data());
  store_real_parts(spectra.data(), grids.size(), 1, task.output<float>());
}

}  // namespace lockstep::gpu
