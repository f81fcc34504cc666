#include <algorithm>
#include <cmath>

#include "gpu/operators/gridding.hpp"
#include "gpu/operators/nufft.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"
#include "gpu/stages/mri/trajectory.hpp"

namespace lockstep::gpu {
namespace {

/// Spreading takes lengths that are multiples of 32. Any other period lies in the middle of a
/// longer grid, with room for the kernel at its ends, and is folded.
Volumes grid_around(const Volumes& period) {
  const auto length = [](Index own) { return own % 32 == 0 ? own : divide_up(own + 10, 32) * 32; };
  return {1, period.dimensions == 3 ? length(period.depth) : 1, length(period.height),
          length(period.width), period.dimensions};
}

}  // namespace

void density_compensation(Task& task) {
  const mri::Sampling sampling = mri::own_sampling(task.spec(), task.parameters());
  const Volumes period = mri::doubled(sampling.images).times(1);
  const Volumes grid = grid_around(period);
  const bool folds = grid.size() > period.size();
  const Index frames = sampling.frames.count;
  const Index most = std::clamp<Index>(most_cells_at_once / grid.size(), 1, frames);
  const double area = std::pow(kernel_gains(1, 1).front(), -2 * grid.dimensions) /
                      static_cast<double>(period.size());
  const DeviceBuffer<double> points(task.spec().size());
  shrink_points(points_of(task, "input"), period, grid, points.data());
  const DeviceBuffer<Complex64> grids(most * grid.size());
  const DeviceBuffer<Complex64> folded =
      folds ? DeviceBuffer<Complex64>(most * grid.size()) : grids;
  const DeviceBuffer<Complex64> weights(most * sampling.samples);
  const DeviceBuffer<Complex64> densities(most * sampling.samples);
  for (Index first = 0; first < frames; first += most) {
    const Index some = std::min(most, frames - first);
    const Index count = some * sampling.samples;
    const Spreading spreading({points.data(), DType::float64, task.spec().size()}, first, some,
                              sampling.samples, grid);
    fill_with_ones(weights.data(), count);
    for (Index iteration = 0; iteration < task.parameters().integer("iterations"); ++iteration) {
      spreading.spread(weights.data(), nullptr, 1, grids.data());
      if (folds) fold_grids(grids.data(), grid.times(some), period, folded.data());
      spreading.interpolate(folded.data(), 1, densities.data());
      divide_by_density(weights.data(), densities.data(), count);
    }
    store_real_parts(weights.data(), count, area, task.output<float>() + first * sampling.samples);
    task.progress(first + some, frames);
  }
}

}  // namespace lockstep::gpu
