
#include "gpu/stages/ct/wavelet_stripes.hpp"

#include <algorithm>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void wavelet_stripes(Task& task) {
  const Scan scan = scan_of(task);
  const Parameters& given = task.parameters();
  const Volumes mirrored{1, 1, 2 * scan.views, 2 * scan.columns};
  // cuFFT's rounding depends on the batch, so that is the same for a slab as for the whole.
  const Volumes batch = mirrored.times(std::max<Index>((Index{1} << 20) / mirrored.size(), 1));
  const DeviceBuffer<float> gains(mirrored.half_spectrum().size());
  const DeviceBuffer<float> sinograms(batch.size());
  const DeviceBuffer<Complex<float>> spectra(batch.half_spectrum().size());
  stripe_gains(mirrored, static_cast<int>(given.integer("levels")),
               static_cast<int>(given.integer("order")), given.real("sigma"), gains.data());
  for (Index row = 0; row < scan.rows; row += batch.count) {
    if (row / batch.count % 64 == 0) task.progress(row, scan.rows);
    mirror_sinograms(scan, row, batch, sinograms.data());
    task.plans().to_half_spectrum(DType::float32, batch, sinograms.data(), spectra.data());
    damp_stripes(batch, gains.data(), spectra.data());
    task.plans().from_half_spectrum(DType::float32, batch, spectra.data(), sinograms.data());
    crop_sinograms(scan, row, batch, sinograms.data(), task.output<float>());
  }
}

}  // namespace lockstep::gpu
