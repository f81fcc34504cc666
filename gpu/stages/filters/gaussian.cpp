#include "gpu/stages/filters/gaussian.hpp"

#include <cmath>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/separable.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {

std::vector<double> gaussian_half(double sigma, Index radius) {
  std::vector<double> weights(radius + 1);
  double total = 0;
  for (Index n = radius; n >= 0; --n) {
    weights[n] = std::exp(-0.5 * static_cast<double>(n * n) / (sigma * sigma));
    total += n == 0 ? weights[n] : 2 * weights[n];
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

void gaussian(Task& task) {
  const auto half = [](double sigma) { return gaussian_half(sigma, std::lround(4 * sigma)); };
  const Images images = images_of(task);
  with_precision(task, [&]<class T>(T) {
    ChosenInput<T> in = task.chosen_input<T>();
    const DeviceBuffer<T> slices(images.dimensions == 3 ? images.size() : 1);
    if (images.dimensions == 3) {
      Separable<T>::convolve_slices(in, slices.data(), images,
                                    half(images::sigma_along_z(task.spec(), task.parameters())));
      in = {slices.data()};
    }
    Separable<T>::convolve_images(in, task.output<T>(), images,
                                  half(task.parameters().real("sigma")));
  });
}

}  // namespace lockstep::gpu
