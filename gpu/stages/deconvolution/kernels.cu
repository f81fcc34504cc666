// Each kernel is one pass over the grid between two of cuFFT's transforms, and memory bounds it.

#include "gpu/order.cuh"
#include "gpu/stages/deconvolution/kernels.hpp"
#include "gpu/variation.cuh"

namespace lockstep::gpu {
namespace {

/// NaN stays, so that it shows in the residual.
template <class T>
__device__ T at_least(T value, T least) {
  return value < least ? least : value;
}

/// From an offset among volumes of that size to the one in their PSFs' arrays.
__device__ Index in_own_psf(Index i, Index size, Index psfs, Index volumes_per_psf) {
  if (i < size) return i;
  return psfs == 1 ? i % size : i / size / volumes_per_psf % psfs * size + i % size;
}

}  // namespace

template <class T>
void Deblurring<T>::place_psf(const double* psf, Volumes shape, std::array<Index, 3> centre,
                              T* out) const {
  each_place(
      "placing the PSF", grid.times(1), [=, whole = grid] __device__(Index i, const Place& at) {
        const auto first = [](int position, Index middle, Index length) {
          return (position + static_cast<unsigned>(middle)) % static_cast<unsigned>(length);
        };
        double sum = 0;
        for (Index z = first(at.z, centre[0], whole.depth); z < shape.depth; z += whole.depth) {
          for (Index y = first(at.y, centre[1], whole.height); y < shape.height;
               y += whole.height) {
            for (Index x = first(at.x, centre[2], whole.width); x < shape.width; x += whole.width)
              sum += psf[(z * shape.height + y) * shape.width + x];
          }
        }
        out[i] = static_cast<T>(sum);
      });
}

template <class T>
void Deblurring<T>::filter(Complex<T>* spectra, Index count, const Complex<T>* transfer,
                           bool conjugate) const {
  const Index size = grid.half_spectrum().voxels();
  const T scale = 1 / static_cast<T>(grid.voxels());
  tabulate("filtering spectra", spectra, count * size,
           [=, kinds = psfs, run = volumes_per_psf] __device__(Index i) {
             const Complex<T> factor = transfer[in_own_psf(i, size, kinds, run)] * scale;
             return spectra[i] * (conjugate ? conj(factor) : factor);
           });
}

template <class T>
void Deblurring<T>::make_wiener(Complex<T>* transfer, double balance) const {
  each_place("making a Wiener filter", grid.times(psfs).half_spectrum(),
             [=, whole = grid] __device__(Index i, const Place& at) {
               double laplacian = 0;
               for (int axis = 0; axis < whole.dimensions; ++axis) {
                 const AxisView view = axis_at(whole, at, axis);
                 laplacian += power(2 * sinpi(static_cast<double>(view.position) / view.length));
               }
               transfer[i] =
                   transfer[i] / static_cast<T>(power(transfer[i]) + balance * power(laplacian));
             });
}

template <class T>
void Deblurring<T>::reflect_onto_grid(T* out) const {
  tabulate_places("padding", out, grid, [self = *this] __device__(Index, const Place& at) {
    const auto source = [](Index position, Index length, Index whole) {
      return static_cast<int>(
          fold(position - length < whole - position ? position : position - whole, length,
               filters::Border::reflect));
    };
    const Volumes& own = self.image;
    return self.input[offset_of(own, {at.volume, source(at.z, own.depth, self.grid.depth),
                                      source(at.y, own.height, self.grid.height),
                                      source(at.x, own.width, self.grid.width)})] -
           self.background;
  });
}

template <class T>
void Deblurring<T>::cut_from_grid(const T* in, T* out) const {
  tabulate_places("cropping", out, image, [in, whole = grid] __device__(Index, const Place& at) {
    return in[offset_of(whole, at)];
  });
}

template <class T>
void Deblurring<T>::mark_image(T* out) const {
  tabulate_places("marking the image", out, grid.times(1),
                  [own = image] __device__(Index, const Place& at) {
                    return is_within(own, at) ? T{1} : T{0};
                  });
}

template <class T>
void Deblurring<T>::start_flat(T* levels, T* estimate) const {
  const auto sums = reduce_segments<Reduction::sum>(
      "taking means", image.count, image.voxels(),
      [in = input] __device__(Index i) { return Totals{at_least(in[i], T{0})}; });
  each("taking means", image.count,
       [levels, totals = sums.data(), voxels = static_cast<double>(image.voxels())] __device__(
           Index i) { levels[i] = static_cast<T>(totals[i].first / voxels); });
  tabulate_places("starting flat", estimate, grid,
                  [levels] __device__(Index, const Place& at) { return levels[at.volume]; });
}

template <class T>
DeviceBuffer<Totals> Deblurring<T>::divide(T* blurred, const T* levels) const {
  return sum_places("dividing", grid, [=, self = *this] __device__(Index i, const Place& at) {
    if (!is_within(self.image, at)) {
      blurred[i] = 0;
      return Totals{};
    }
    const T data = at_least(self.input[offset_of(self.image, at)], T{0});
    const T model = blurred[i] + self.background;
    blurred[i] =
        quotient(data, at_least(model, static_cast<T>(self.floors.blurred) * levels[at.volume]));
    return Totals{power(model - data), power(data)};
  });
}

template <class T>
void Deblurring<T>::correct(T* correction, const T* from, const T* weight, const T* levels,
                            double tv) const {
  tabulate("correcting", correction, grid.size(),
           [=, voxels = grid.voxels(), kinds = psfs, run = volumes_per_psf,
            least = static_cast<T>(floors.weight)] __device__(Index i) {
             const T seen = weight[in_own_psf(i, voxels, kinds, run)];
             return at_least(
                 from[i] * (correction[i] + at_least(least - seen, T{0})) / at_least(seen, least),
                 T{0});
           });
  if (tv == 0) return;
  const DeviceBuffer<T> buffer(grid.dimensions * grid.size());
  T* normals = buffer.data();
  each_place("finding normals", grid,
             [=, whole = grid, softness = floors.gradient] __device__(Index i, const Place& at) {
               double squares = power(softness * levels[at.volume]);
               for (int axis = 0; axis < whole.dimensions; ++axis)
                 squares += power(slope_at(from, whole, i, at, axis));
               for (int axis = 0; axis < whole.dimensions; ++axis)
                 normals[axis * whole.size() + i] =
                     quotient(slope_at(from, whole, i, at, axis), static_cast<T>(sqrt(squares)));
             });
  tabulate_places(
      "damping", correction, grid, [=, whole = grid] __device__(Index i, const Place& at) {
        return correction[i] / (1 + static_cast<T>(tv) * inflow_at(normals, whole, i, at));
      });
}

template <class T>
void Deblurring<T>::look_ahead(const T* estimate, const T* before, const T* change,
                               const T* earlier_change, T* ahead) const {
  const auto sums = reduce_segments<Reduction::sum>(
      "comparing steps", grid.count, grid.voxels(), [=] __device__(Index i) {
        return Totals{double{change[i]} * earlier_change[i], power(earlier_change[i])};
      });
  tabulate_places(
      "looking ahead", ahead, grid,
      [=, totals = sums.data(), least = static_cast<T>(floors.ahead)] __device__(Index i,
                                                                                 const Place& at) {
        const auto factor = static_cast<T>(
            fmin(fmax(quotient(totals[at.volume].first, totals[at.volume].second), 0.0), 1.0));
        return at_least(estimate[i] + factor * (estimate[i] - before[i]), least * estimate[i]);
      });
}

template struct Deblurring<float>;
template struct Deblurring<double>;

}  // namespace lockstep::gpu
