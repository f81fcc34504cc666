
#include "gpu/stages/ct/wavelet_stripes.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void wavelet_stripes(Task& task) {
  const Scan scan = scan_of(task);
  const Parameters& given = task.parameters();
  const Volumes mirrored{1, 1, 2 * scan.views, 2 * scan.columns};
  const Index cells = mirrored.half_spectrum().size();
  const DeviceBuffer<float> gains(cells);
  const DeviceBuffer<float> sinogram(mirrored.size());
  const DeviceBuffer<Complex<float>> spectrum(cells);
  stripe_gains(mirrored, static_cast<int>(given.integer("levels")),
               static_cast<int>(given.integer("order")), given.real("sigma"), gains.data());
  for (Index row = 0; row < scan.rows; ++row) {
    if (row % 64 == 0) task.progress(row, scan.rows);
    mirror_sinogram(scan, row, sinogram.data());
    task.plans().to_half_spectrum(DType::float32, mirrored, sinogram.data(), spectrum.data());
    damp_stripes(spectrum.data(), gains.data(), cells);
    task.plans().from_half_spectrum(DType::float32, mirrored, spectrum.data(), sinogram.data());
    crop_sinogram(scan, row, sinogram.data(), task.output<float>());
  }
}

}  // namespace lockstep::gpu
