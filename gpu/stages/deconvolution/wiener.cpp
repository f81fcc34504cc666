#include "gpu/stages/deconvolution/wiener.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/deconvolution/psf.hpp"

namespace lockstep::gpu {

void wiener(Task& task) {
  const auto layout = deconvolution::layout_of(task.specs(), task.parameters());
  const Volumes psfs = layout.grid.times(layout.psfs);
  with_precision(task, [&]<class T>(T) {
    const DeviceBuffer<Complex<T>> spectra(psfs.half_spectrum().size());
    find_transfer_functions(task, layout, spectra.data());
    make_wiener_filter(spectra.data(), psfs, task.parameters().real("balance"));
    // Wiener's filter has the conjugate of H, so it is this convolution's adjoint.
    const auto filter = operators::convolution<T>(
        task.plans(), layout.grid, {spectra.data(), layout.psfs, layout.volumes_per_psf});
    const auto background = static_cast<T>(task.parameters().real("background"));
    if (layout.grid.size() == layout.image.size() && background == 0)
      return filter.adjoint(task.input<T>(), task.output<T>());
    const DeviceBuffer<T> work(layout.grid.size());
    reflect_onto_grid(task.input<T>(), layout.image, layout.grid, background, work.data());
    filter.adjoint(work.data(), work.data());
    write_cropped(task, layout, work.data());
  });
}

}  // namespace lockstep::gpu
