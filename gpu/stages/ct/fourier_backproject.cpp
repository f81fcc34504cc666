#include "gpu/stages/ct/fourier_backproject.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {
namespace {

std::vector<Spoke> spokes_of(const std::vector<double>& angles) {
  std::vector<Spoke> spokes;
  for (const double angle : angles) {
    const double direction = -angle + std::numbers::pi * std::ceil(angle / std::numbers::pi);
    spokes.push_back({std::cos(angle), -std::sin(angle), static_cast<float>(direction),
                      static_cast<int>(spokes.size())});
  }

  return spokes;
}

}  // namespace

/// Each transform is of one slice, so that a slice's bits do not depend on how many there are.
void fourier_backproject(Task& task) {
  const Scan scan = scan_of(task);
  const ArraySpec& volume = task.call().outputs[0];
  const Index size = volume.extent(2);
  const Index length = ct::padded_length(std::max(size, scan.columns));
  const DeviceBuffer<Spoke> sorted = sorted_by_angle(
      DeviceBuffer(spokes_of(task.spec().attributes[attribute::angles])).data(), scan.views);
  const Spokes spokes{sorted.data(), static_cast<int>(scan.views), static_cast<int>(length),
                      static_cast<int>(size), volume.attributes[attribute::center].value_or(0)};
  const Index frequencies = scan.views * length / 2;
  const DeviceBuffer<Complex<float>> factors(frequencies);
  const DeviceBuffer<float> gains(size);
  spoke_factors(spokes, factors.data());
  kernel_gains(spokes, gains.data());
  keep_finite(scan.values, task.spec().size(), nullptr, task.tally("not_finite"));

  constexpr Index most_cells = Index{1} << 29;
  const Volumes grid{1, 1, length, length};
  const Index cells = grid.half_spectrum().size();
  const int pairs = scan.rows > 4 && cells * 2 * gridded_pairs <= most_cells ? gridded_pairs : 1;
  const Index together = Index{2} * pairs;
  const Index pitch = scan.views * (length + 2);
  const DeviceBuffer<float> lines(2 * pitch);
  const DeviceBuffer<Complex<float>> packed(together * frequencies);
  const DeviceBuffer<Complex<float>> grids(std::min(together, scan.rows) * cells);
  const DeviceBuffer<float> wide(grid.size());
  for (Index first = 0; first < scan.rows; first += together) {
    if (first % 64 == 0) task.progress(first, scan.rows);
    for (int slice = 0; slice < together; ++slice) {
      float* own = lines.data() + slice % 2 * pitch;
      pad_row(scan, std::min(first + slice, scan.rows - 1), spokes.length, own);
      task.plans().real(length, scan.views).forward(own);
      if (slice % 2 == 1)
        pack_spectra(spokes, lines.data(), factors.data(), slice / 2, pairs, packed.data());
    }
    const Index slices = std::min(together, scan.rows - first);
    grid_spectra(spokes, packed.data(), static_cast<int>(slices), pairs, grids.data());
    for (Index slice = 0; slice < slices; ++slice) {
      task.plans().from_half_spectrum(DType::float32, grid, grids.data() + slice * cells,
                                      wide.data());
      crop_image(spokes, wide.data(), gains.data(),
                 task.output<float>() + (first + slice) * size * size);
    }
  }
}

}  // namespace lockstep::gpu
