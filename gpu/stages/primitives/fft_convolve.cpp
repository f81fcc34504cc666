#include "core/stages/primitives/fft_convolve.hpp"

#include "gpu/array/remap.hpp"
#include "gpu/operators/convolution.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {
namespace {

/// Pads volumes with zeros, or crops them, at their far ends.
template <class T>
void regrid(const T* in, const Volumes& from, T* out, const Volumes& to) {
  remap(in, out, sizeof(T),
        {{from.count, to.count},
         {from.depth, to.depth},
         {from.height, to.height},
         {from.width, to.width}},
        filters::Border::constant);
}

template <class T>
void convolve_on_grid(Task& task) {
  const primitives::ConvolutionGrid shapes =
      primitives::convolution_grid(task.specs(), task.parameters());
  const Volumes& grid = shapes.grid;
  const DeviceBuffer<Complex<T>> spectrum = task.prepared([&] {
    const Volumes& shape = shapes.weights;
    const DeviceBuffer<T> wrapped(grid.voxels());
    wrap_psf(task.input<double>("weights"), shape,
             {shape.depth / 2, shape.height / 2, shape.width / 2}, grid, wrapped.data());
    DeviceBuffer<Complex<T>> made(grid.half_spectrum().voxels());
    task.plans().to_half_spectrum(dtype_of<T>(), grid.times(1), wrapped.data(), made.data());
    return made;
  });
  const LinearOperator<T> convolution =
      operators::convolution<T>(task.plans(), grid, {spectrum.data()});
  const auto& apply =
      task.parameters().choice("mode") == "convolution" ? convolution.forward : convolution.adjoint;
  if (grid.size() == shapes.image.size()) return apply(task.input<T>(), task.output<T>());
  const DeviceBuffer<T> padded(grid.size());
  regrid(task.input<T>(), shapes.image, padded.data(), grid);
  apply(padded.data(), padded.data());
  regrid(padded.data(), grid, task.output<T>(), shapes.image);
}

}  // namespace

void fft_convolve(Task& task) {
  with_precision(task, [&]<class T>(T) { convolve_on_grid<T>(task); });
}

}  // namespace lockstep::gpu
