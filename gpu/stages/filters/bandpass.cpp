#include "gpu/stages/filters/bandpass.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void bandpass(Task& task) {
  const Volumes shape = images::volumes_of(task.spec(), task.parameters());
  with_precision(task, [&]<class T>(T) {
    const DeviceBuffer<Complex<T>> spectrum(shape.half_spectrum().size());
    task.plans().to_half_spectrum(dtype_of<T>(), shape, task.input<T>(), spectrum.data());
    keep_band(spectrum.data(), shape, task.parameters().real("small"),
              task.parameters().real("large"));
    task.plans().from_half_spectrum(dtype_of<T>(), shape, spectrum.data(), task.output<T>());
  });
}

}  // namespace lockstep::gpu
