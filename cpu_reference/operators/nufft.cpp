#include "cpu_reference/operators/nufft.hpp"

#include "cpu_reference/operators/padded_dft.hpp"
#include "cpu_reference/operators/spreading.hpp"

namespace lockstep::cpu {
namespace {

/// Calls `some` with the first of each few images of one frame, and their number.
template <class Some>
void in_few_images(Index images, mri::Frames frames, const Volumes& grid, const Monitor& monitor,
                   Some some) {
  const Index most = std::max<Index>(1, mri::most_grid_cells / grid.size());
  for (Index first = 0; first < images;) {
    monitor.report(static_cast<double>(first) / static_cast<double>(images));
    const Index left = frames.count == 1 ? images - first : frames.run - first % frames.run;
    const Index count = std::min({most, left, frames.run});
    some(first, count);
    first += count;
  }
}

template <class E>
Vector<E> few_of(const Vector<E>& values, Index first, Index count, Index size) {
  return {values.begin() + first * size, values.begin() + (first + count) * size};
}

}  // namespace

Vector<double> coordinates_of(const Array& trajectory) {
  Vector<double> points = load<double>(trajectory);
  const Index beyond = std::ranges::count_if(
      points, [](double k) { return !(std::abs(k) <= mri::farthest_sample); });
  if (beyond > 0) mri::refuse_coordinates(beyond);
  return points;
}

template <class T>
LinearOperator<std::complex<T>> NonCartesian<T>::nufft(Vector<double> points,
                                                       const mri::Sampling& sampling,
                                                       const Monitor& monitor) {
  const Volumes images = sampling.images;
  const auto dft = shared(PaddedDft<T>(images, true));
  const auto spreading_for = [=, all = shared(std::move(points))](Index image) {
    const Index each = sampling.samples * images.dimensions;
    return operators::Spreading<T>(std::span(*all).subspan(sampling.frames.of(image) * each, each),
                                   dft->grid);
  };
  const auto forward = [=](const Operand<C>& x) {
    Vector<C> samples = zeros<C>(sampling.values());
    in_few_images(images.count, sampling.frames, dft->grid, monitor, [&](Index first, Index count) {
      const Vector<C> grids =
          dft->forward(few_of(x.values(), first, count, images.voxels()), {monitor.stop});
      spreading_for(first).interpolate(grids.data(), count, &samples[first * sampling.samples],
                                       {monitor.stop});
    });
    return samples;
  };
  const auto adjoint = [=](const Operand<C>& y) {
    Vector<C> result = zeros<C>(images.size());
    in_few_images(images.count, sampling.frames, dft->grid, monitor, [&](Index first, Index count) {
      Vector<C> grids = zeros<C>(count * dft->grid.size());
      spreading_for(first).spread(&y.values()[first * sampling.samples], count, grids.data(),
                                  {monitor.stop});
      std::ranges::copy(dft->adjoint(std::move(grids), {monitor.stop}),
                        &result[first * images.voxels()]);
    });
    return result;
  };
  return {images.size(), sampling.values(), forward, adjoint};
}

template <class T>
LinearOperator<std::complex<T>> NonCartesian<T>::toeplitz(std::shared_ptr<const Vector<T>> kernels,
                                                          const Volumes& images, mri::Frames frames,
                                                          const Monitor& monitor) {
  const auto apply = [=, kernels = std::move(kernels),
                      dft = shared(PaddedDft<T>(images, false))](Operand<C> x) {
    Vector<C> values = x.take();
    const Index cells = dft->grid.size();
    in_few_images(images.count, frames, dft->grid, monitor, [&](Index first, Index count) {
      Vector<C> grids = dft->forward(few_of(values, first, count, images.voxels()), {monitor.stop});
      const T* kernel = &(*kernels)[frames.of(first) * cells];
      for (Index start = 0; start < count * cells; start += cells)
        each(cells, [&](Index i) { grids[start + i] *= kernel[i] / static_cast<T>(cells); });
      std::ranges::copy(dft->adjoint(std::move(grids), {monitor.stop}),
                        &values[first * images.voxels()]);
    });
    return values;
  };
  return {images.size(), images.size(), apply, apply};
}

template struct NonCartesian<float>;
template struct NonCartesian<double>;
template struct NonCartesian<long double>;

}  // namespace lockstep::cpu
