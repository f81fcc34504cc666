#include <cmath>

#include "core/stages/primitives/definitions.hpp"
#include "gpu/operators/fft.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/arithmetic.hpp"

namespace lockstep::gpu {

void fft2(Task& task) {
  const ArraySpec& spec = task.call().outputs.front();
  const primitives::Planes planes = primitives::planes_of(spec);
  const bool inverse = task.parameters().choice("direction") == "inverse";
  const std::string norm = task.parameters().choice("norm");
  const auto pixels = static_cast<double>(planes.height * planes.width);
  double divisor = norm == "backward" && inverse ? pixels : 1;
  if (norm == "ortho") divisor = std::sqrt(pixels);
  with_precision(task, [&]<class T>(T) {
    const DeviceBuffer<T> unscaled(divisor == 1 ? 1 : 2 * spec.size());
    T* spectrum = divisor == 1 ? task.output<T>() : unscaled.data();
    const auto fft =
        operators::fft<T>(task.plans(), {planes.count, 1, planes.height, planes.width});
    (inverse ? fft.adjoint : fft.forward)(task.parts<T>("input", true), spectrum);
    if (divisor == 1) return;
    const DeviceBuffer<T> number(std::vector<T>{static_cast<T>(divisor)});
    combine(spectrum, number.data(), task.output<T>(), 2 * spec.size(), 1, Operation::divide,
            false);
  });
}

}  // namespace lockstep::gpu
