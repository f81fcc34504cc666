#include "core/stages/primitives/fft_convolve.hpp"

#include "cpu_reference/operators/convolution.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

/// The half spectrum of the weights, wrapped onto the grid with their centre at the origin.
template <class T>
Vector<std::complex<T>> spectrum_of_weights(const HostTask& task, const Volumes& shape,
                                            const Volumes& grid) {
  const Vector<T> weights = load<T>(task, "weights");
  const auto place = [](Index i, Index length, Index period) {
    return ((i - length / 2) % period + period) % period;
  };
  Vector<T> wrapped = zeros<T>(grid.size());
  for (Index i = 0; i < shape.size(); ++i) {
    const VoxelIndex at = voxel_at(shape, i);
    wrapped[offset_of(
        grid, {0, place(at.z, shape.depth, grid.depth), place(at.y, shape.height, grid.height),
               place(at.x, shape.width, grid.width)})] += weights[i];
  }
  return Fourier<T>::half_spectrum(wrapped, grid, task.monitor);
}

template <class T>
void convolve_on_grid(HostTask& task) {
  const primitives::ConvolutionGrid shapes =
      primitives::convolution_grid(specs_of(task.inputs), task.parameters());
  const Volumes& grid = shapes.grid;
  const auto in = task.input().values<Stored<T>>();
  Vector<T> padded = zeros<T>(grid.size());
  each_voxel(shapes.image, {},
             [&](Index i, const VoxelIndex& at) { padded[offset_of(grid, at)] = in[i]; });
  const auto convolution = operators::convolution(
      spectrum_of_weights<T>(task, shapes.weights, grid.times(1)), grid, grid.count, task.monitor);
  const Vector<T> sums = task.parameters().choice("mode") == "convolution"
                             ? convolution.forward(padded)
                             : convolution.adjoint(padded);
  const auto out = task.outputs[0].writable<Stored<T>>();
  each_voxel(shapes.image, {}, [&](Index i, const VoxelIndex& at) {
    out[i] = static_cast<Stored<T>>(sums[offset_of(grid, at)]);
  });
}

}  // namespace

void fft_convolve(HostTask& task) {
  with_precision(task, [&]<class T>(T) { convolve_on_grid<T>(task); });
}

}  // namespace lockstep::cpu
