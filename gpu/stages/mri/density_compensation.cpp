#include <algorithm>
#include <cmath>

#include "gpu/operators/gridding.hpp"
#include "gpu/operators/nufft.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"
#include "gpu/stages/mri/trajectory.hpp"

namespace lockstep::gpu {

void density_compensation(Task& task) {
  const mri::Sampling sampling = mri::own_sampling(task.spec(), task.parameters());
  const Volumes grid = mri::density_grid(sampling.images);
  const Index frames = sampling.frames.count;
  const Index most = std::clamp<Index>(most_cells_at_once / grid.size(), 1, frames);
  const double area =
      std::pow(kernel_gains(1, 1).front(), -2 * grid.dimensions) / static_cast<double>(grid.size());
  const DeviceBuffer<Complex64> grids(most * grid.size());
  const DeviceBuffer<Complex64> weights(most * sampling.samples);
  const DeviceBuffer<Complex64> densities(most * sampling.samples);
  for (Index first = 0; first < frames; first += most) {
    const Index some = std::min(most, frames - first);
    const Index count = some * sampling.samples;
    const Spreading spreading(points_of(task, "input"), first, some, sampling.samples, grid);
    fill_with_ones(weights.data(), count);
    for (Index iteration = 0; iteration < task.parameters().integer("iterations"); ++iteration) {
      spreading.spread(weights.data(), nullptr, 1, grids.data());
      spreading.interpolate(grids.data(), 1, densities.data());
      divide_by_density(weights.data(), densities.data(), count);
    }
    store_real_parts(weights.data(), count, area, task.output<float>() + first * sampling.samples);
    task.progress(first + some, frames);
  }
}

}  // namespace lockstep::gpu
