// Sorts a trajectory's samples by their bins, and within a bin by the bank of their first cell, and
// shares the bins out as jobs.

#include <bit>

#include "core/stages/mri/trajectory.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/operators/spreading_bins.cuh"

namespace lockstep::gpu {
namespace spreading {
namespace {

struct Located {
  Sample sample;
  int bin;     ///< In its frame.
  int beyond;  ///< How many of its coordinates are out of range.
};

__device__ Located locate(const RealArray& points, Index sample, const Volumes& grid) {
  int cells[3] = {};
  float gaps[3] = {};
  int beyond = 0;
#pragma unroll
  for (int k = 0; k < 3; ++k) {
    if (k == grid.dimensions) break;
    const auto length = static_cast<int>(k == 0 ? grid.width : k == 1 ? grid.height : grid.depth);
    const double coordinate = value_at(points, sample * grid.dimensions + k);
    const bool within = fabs(coordinate) <= mri::farthest_sample;
    const double place = within ? coordinate * length : 0;
    const int first = __double2int_ru(place - ct::gridding_reach);
    gaps[k] = static_cast<float>(first - place);
    cells[k] = (first + 2 * length) % length;
    beyond += within ? 0 : 1;
  }
  const Bins bins(grid);
  return {
      {gaps[0], gaps[1], gaps[2],
       (cells[2] % bin_side * tile_side + cells[1] % bin_side) * tile_width + cells[0] % bin_width},
      (cells[2] / bin_side * bins.down + cells[1] / bin_side) * bins.across + cells[0] / bin_width,
      beyond};
}

/// Fills the tables, and returns the first sample of each bin, and after those their number.
std::vector<int> sort_samples(RealArray points, Index first, Index count, Index samples,
                              Volumes grid, Sample* sorted, int* order, int* starts) {
  const Index bins = count / samples * Bins(grid).in_frame();
  const DeviceBuffer<unsigned> keys(2 * count);
  const DeviceBuffer<int> indices(count);
  const DeviceBuffer<Tally> beyond(1);
  clear(beyond.data(), sizeof(Tally));
  each("binning samples", count,
       [=, keys = keys.data(), indices = indices.data(),
        beyond = beyond.data()] __device__(Index i) {
         const Located at = locate(points, first + i, grid);
         const unsigned frame = static_cast<unsigned>(i) / static_cast<unsigned>(samples);
         keys[i] = (frame * Bins(grid).in_frame() + at.bin) * banks + at.sample.cell % banks;
         indices[i] = static_cast<int>(i);
         add_to(beyond, at.beyond);
       });
  const unsigned* sorted_keys = keys.data() + count;
  sort_by_keys(keys.data(), indices.data(), count,
               std::bit_width(static_cast<std::uint64_t>(bins * banks - 1)), keys.data() + count,
               order);
  each("placing samples", count,
       [=] __device__(Index i) { sorted[i] = locate(points, first + order[i], grid).sample; });
  const DeviceBuffer<int> bin_starts(bins + 1);
  each("finding bins", bins * banks + 1, [=, bin_starts = bin_starts.data()] __device__(Index key) {
    int low = 0;
    for (auto high = static_cast<int>(count); low < high;) {
      const int middle = low + (high - low) / 2;
      if (sorted_keys[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[key] = low;
    if (key % banks == 0) bin_starts[key / banks] = low;
  });
  if (const Tally found = beyond.front(); found > 0)
    mri::refuse_coordinates(static_cast<Index>(found));
  return fetch(bin_starts.data(), bins + 1);
}

}  // namespace
}  // namespace spreading

Spreading::Spreading(RealArray points, Index first, Index frames, Index samples,
                     const Volumes& grid)
    : frames_(frames),
      sorted_(frames * samples),
      order_(frames * samples),
      starts_(frames * spreading::Bins(grid).in_frame() * spreading::banks + 1),
      tables_{grid, static_cast<int>(samples), sorted_.data(), order_.data(), starts_.data()} {
  list_jobs(spreading::sort_samples(points, first * samples, frames * samples, samples, grid,
                                    sorted_.data(), order_.data(), starts_.data()));
}

void Spreading::list_jobs(const std::vector<int>& bin_starts) {
  const int most_samples = tables_.grid.dimensions == 3 ? 1024 : 256;
  const spreading::Bins bins(tables_.grid);
  std::array<std::vector<Job>, lists> own;
  for (int bin = 0; bin + 1 < std::ssize(bin_starts); ++bin) {
    const auto parts =
        static_cast<int>(divide_up(bin_starts[bin + 1] - bin_starts[bin], most_samples));
    if (parts == 0) continue;
    const auto slot = static_cast<int>(own[crowded_parts].size());
    for (int part = 0; part < parts; ++part) {
      own[every_part].push_back({bin, part, parts, slot});
      if (parts > 1) own[crowded_parts].push_back({bin, part, parts, slot});
    }
    const int row = bin / bins.across;
    const int colour = bin % 2 + row % 2 * 2 + row / bins.down % bins.deep % 2 * 4;
    own[first_colour + colour].push_back({bin, 0, parts, slot});
  }
  std::vector<Job> all;
  for (int list = 0; list < lists; ++list) {
    all.insert(all.end(), own[list].begin(), own[list].end());
    lists_[list + 1] = std::ssize(all);
  }
  jobs_ = DeviceBuffer(all);
}

}  // namespace lockstep::gpu
