#include "gpu/stages/deconvolution/wiener.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/deconvolution/psf.hpp"

namespace lockstep::gpu {

void wiener(Task& task) {
  const auto layout = deconvolution::layout_of(task.specs(), task.parameters());
  const Volumes psfs = layout.grid.times(layout.psfs);
  with_precision(task, [&]<class T>(T) {
    GivenPsfs given = fetch_psfs(task, layout);
    const auto background = static_cast<T>(task.parameters().real("background"));
    const bool as_it_is = layout.grid.size() == layout.image.size() && background == 0;
    const DeviceBuffer<T> work(as_it_is ? 1 : layout.grid.size());
    if (!as_it_is)
      reflect_onto_grid(task.input<T>(), layout.image, layout.grid, background, work.data());
    // The GPU transforms the images while the host cleans the PSFs.
    const DeviceBuffer<Complex<T>> spectra(layout.grid.half_spectrum().size());
    task.plans().to_half_spectrum(dtype_of<T>(), layout.grid,
                                  as_it_is ? task.input<T>() : work.data(), spectra.data());
    const DeviceBuffer<Complex<T>> filter(psfs.half_spectrum().size());
    find_transfer_functions(task, layout, std::move(given), filter.data());
    make_wiener_filter(filter.data(), psfs, task.parameters().real("balance"));
    TransferFunctions<T>{filter.data(), layout.psfs, layout.volumes_per_psf}.filter(
        spectra.data(), layout.grid, true);
    task.plans().from_half_spectrum(dtype_of<T>(), layout.grid, spectra.data(),
                                    as_it_is ? task.output<T>() : work.data());
    if (!as_it_is) write_cropped(task, layout, work.data());
  });
}

}  // namespace lockstep::gpu
