#include "gpu/stages/ct/paganin.hpp"

#include <algorithm>

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void paganin(Task& task) {
  const Scan scan = scan_of(task);
  const ct::PaganinCoefficients blur = ct::paganin_blur(task.spec(), task.parameters());
  // Copies of a single row would add nothing to its spectrum.
  Volumes shape{1, 1, scan.rows == 1 ? 1 : ct::padded_length(scan.rows),
                ct::padded_length(scan.columns)};
  shape.count =
      std::clamp<Index>((Index{1} << 22) / shape.voxels(), 1, scan.views);  // They stay in L2.
  const DeviceBuffer<float> padded(shape.size());
  const DeviceBuffer<Complex<float>> spectra(shape.half_spectrum().size());
  for (Index first = 0; first < scan.views; first += shape.count) {
    if (first / shape.count % 128 == 127) task.progress(first, scan.views);
    pad_frames(scan, first, shape, padded.data());
    task.plans().to_half_spectrum(DType::float32, shape, padded.data(), spectra.data());
    apply_paganin_filter(shape, blur.across, blur.down, spectra.data());
    task.plans().from_half_spectrum(DType::float32, shape, spectra.data(), padded.data());
    crop_frames(scan, first, shape, padded.data(), task.output<float>());
  }
}

}  // namespace lockstep::gpu
