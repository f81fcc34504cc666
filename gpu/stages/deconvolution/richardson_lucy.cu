// Each kernel is one pass over the grid between two of cuFFT's transforms, and memory bounds it.

#include "gpu/operators/gradient.cuh"
#include "gpu/stages/deconvolution/richardson_lucy.cuh"

namespace lockstep::gpu {
namespace {

constexpr int divided_rows = 8;

template <class T>
__global__ void __launch_bounds__(block_threads)
    divide_kernel(RichardsonLucy<T> passes, Strips strips, T* blurred, const T* levels,
                  Totals* totals) {
  Totals own;
  if (thread_index() < strips.count()) {
    const Voxel top = strips.top_of(thread_index());
    T* column = blurred + offset_of(passes.grid, top);
    const T* given = passes.input + offset_of(passes.image, top);
    const Index seen = is_within(passes.image, top) ? passes.image.height - top.y : 0;
    const T least = static_cast<T>(passes.floors.blurred) * levels[top.volume];
    T data[divided_rows];
    T model[divided_rows];
#pragma unroll
    for (int k = 0; k < divided_rows; ++k) {
      data[k] = k < seen ? at_least(given[k * passes.image.width], T{0}) : 0;
      model[k] = k < seen ? column[k * passes.grid.width] + passes.background : 0;
    }
#pragma unroll
    for (int k = 0; k < divided_rows; ++k) {
      if (top.y + k >= passes.grid.height) break;
      column[k * passes.grid.width] = k < seen ? quotient(data[k], at_least(model[k], least)) : 0;
      own = own + Totals{power(model[k] - data[k]), power(data[k])};
    }
  }
  store_totals(own, totals);
}

constexpr int changes_per_thread = 8;

/// Each volume has so many `blocks`.
template <class T>
__global__ void __launch_bounds__(block_threads)
    change_kernel(RichardsonLucy<T> passes, unsigned blocks, T* next, const T* from,
                  const T* weight, const T* earlier_change, T* change, Totals* totals) {
  const Index voxels = passes.grid.voxels();
  const Index start = blockIdx.x / blocks * voxels;
  const Index first = Index{blockIdx.x % blocks} * block_threads * changes_per_thread + threadIdx.x;
  if (weight) weight += passes.transfer.psf_of(blockIdx.x / blocks) * voxels;
  T after[changes_per_thread];
  T before[changes_per_thread];
  T earlier[changes_per_thread];
  T seen[changes_per_thread];
#pragma unroll
  for (int k = 0; k < changes_per_thread; ++k) {
    const Index i = min(first + k * block_threads, voxels - 1);
    after[k] = first + k * block_threads < voxels ? next[start + i] : 0;
    before[k] = from[start + i];
    earlier[k] = earlier_change[start + i];
    seen[k] = weight ? weight[i] : 0;
  }
  Totals own;
#pragma unroll
  for (int k = 0; k < changes_per_thread; ++k) {
    if (first + k * block_threads >= voxels) break;
    const Index i = start + first + k * block_threads;
    if (weight) next[i] = after[k] = corrected(after[k], before[k], seen[k], passes.floors);
    change[i] = after[k] - before[k];
    own = own + Totals{double{after[k] - before[k]} * earlier[k], power(earlier[k])};
  }
  store_totals(own, totals);
}

}  // namespace

template <class T>
void RichardsonLucy<T>::mark_image(T* out) const {
  tabulate_voxels("marking the image", out, grid.times(1),
                  [own = image] __device__(Index, const Voxel& at) {
                    return is_within(own, at) ? T{1} : T{0};
                  });
}

template <class T>
void RichardsonLucy<T>::start_flat(T* levels, T* estimate) const {
  const auto sums =
      sum_segments("taking means", image.count, image.voxels(),
                   [in = input] __device__(Index i) { return Totals{at_least(in[i], T{0})}; });
  each("taking means", image.count,
       [levels, totals = sums.data(), voxels = static_cast<double>(image.voxels())] __device__(
           Index i) { levels[i] = static_cast<T>(totals[i].first / voxels); });
  tabulate_voxels("starting flat", estimate, grid,
                  [levels] __device__(Index, const Voxel& at) { return levels[at.volume]; });
}

template <class T>
DeviceBuffer<Totals> RichardsonLucy<T>::divide(T* blurred, const T* levels) const {
  const Strips strips{grid, divided_rows};
  const Launch whole = for_each("dividing", strips.count());
  const DeviceBuffer<Totals> partials(whole.blocks);
  launch(whole, divide_kernel<T>, *this, strips, blurred, levels, partials.data());
  return sum_partials(partials, 1, whole.blocks);
}

template <class T>
void RichardsonLucy<T>::correct(T* correction, const T* from, const T* weight, const T* levels,
                                double tv) const {
  const Index voxels = grid.voxels();
  tabulate_segments("correcting", correction, grid.count, voxels,
                    [=, psfs = transfer, limits = floors] __device__(Index volume) {
                      return [=, first = volume * voxels,
                              seen = weight + psfs.psf_of(volume) * voxels](Index i) {
                        return corrected(correction[first + i], from[first + i], seen[i], limits);
                      };
                    });
  if (tv == 0) return;
  const DeviceBuffer<T> buffer(grid.dimensions * grid.size());
  T* normals = buffer.data();
  each_voxel("finding normals", grid,
             [=, whole = grid, softness = floors.gradient] __device__(Index i, const Voxel& at) {
               double squares = power(softness * levels[at.volume]);
               for (int axis = 0; axis < whole.dimensions; ++axis)
                 squares += power(difference_at(from, whole, i, at, axis));
               for (int axis = 0; axis < whole.dimensions; ++axis)
                 normals[axis * whole.size() + i] = quotient(
                     difference_at(from, whole, i, at, axis), static_cast<T>(sqrt(squares)));
             });
  tabulate_voxels("damping", correction, grid,
                  [=, whole = grid] __device__(Index i, const Voxel& at) {
                    return correction[i] /
                           (1 + static_cast<T>(tv) * negative_divergence_at(normals, whole, i, at));
                  });
}

template <class T>
DeviceBuffer<Totals> RichardsonLucy<T>::measure_change(T* next, const T* from, const T* weight,
                                                       const T* earlier_change, T* change) const {
  const Index blocks = divide_up(grid.voxels(), block_threads * changes_per_thread);
  const DeviceBuffer<Totals> partials(grid.count * blocks);
  launch({"comparing steps", grid.count * blocks}, change_kernel<T>, *this,
         static_cast<unsigned>(blocks), next, from, weight, earlier_change, change,
         partials.data());
  return sum_partials(partials, grid.count, blocks);
}

template <class T>
void RichardsonLucy<T>::extrapolate(const T* estimate, const T* before,
                                    const DeviceBuffer<Totals>& sums, T* extrapolated) const {
  tabulate_voxels(
      "extrapolating", extrapolated, grid,
      [=, totals = sums.data(), least = static_cast<T>(floors.extrapolated)] __device__(
          Index i, const Voxel& at) {
        const auto factor = static_cast<T>(
            fmin(fmax(quotient(totals[at.volume].first, totals[at.volume].second), 0.0), 1.0));
        return at_least(estimate[i] + factor * (estimate[i] - before[i]), least * estimate[i]);
      });
}

template struct RichardsonLucy<float>;
template struct RichardsonLucy<double>;

}  // namespace lockstep::gpu
