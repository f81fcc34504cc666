#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void fft2(HostTask& task) {
  const primitives::Planes planes = primitives::planes_of(task.input().spec());
  const bool inverse = task.parameters().choice("direction") == "inverse";
  const std::string norm = task.parameters().choice("norm");
  with_precision(task, [&]<class T>(T) {
    const auto pixels = static_cast<T>(planes.height * planes.width);
    T divisor = norm == "backward" && inverse ? pixels : 1;
    if (norm == "ortho") divisor = std::sqrt(pixels);
    auto values = load<std::complex<T>>(task, "input");
    Fourier<T>::transform(values, {planes.count, 1, planes.height, planes.width}, inverse,
                          task.monitor);
    each(std::ssize(values), [&](Index i) { values[i] /= divisor; });
    store(task, "output", values);
  });
}

}  // namespace lockstep::cpu
