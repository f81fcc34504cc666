#include "gpu/filters/stages.hpp"

#include <cmath>

#include "gpu/filters/kernels.hpp"

namespace lockstep::gpu {
namespace {

Images images_of(const Task& task) {
  const Index height = task.spec().extent(-2);
  const Index width = task.spec().extent(-1);
  return {task.spec().size() / (height * width), height, width,
          filters::border_named(task.parameters().choice("border"))};
}

void replace_by_median(Task& task, Replace replace) {
  with_real_type(storage_of(task.call().precision), [&]<class T>(T) {
    median_filter(task.input<T>(), task.output<T>(), images_of(task),
                  static_cast<int>(task.parameters().integer("size")), replace);
  });
}

void median(Task& task) { replace_by_median(task, {.all = true}); }

void remove_outliers(Task& task) {
  const std::string which = task.parameters().choice("which");
  replace_by_median(task, {.bright = which == "bright" || which == "both",
                           .dark = which == "dark" || which == "both",
                           .threshold = task.parameters().real("threshold")});
}

void gaussian(Task& task) {
  const double sigma = task.parameters().real("sigma");
  const auto radius = static_cast<int>(std::lround(4 * sigma));
  const std::vector<double> half = gaussian_half(sigma, radius);
  with_real_type(storage_of(task.call().precision), [&]<class T>(T) {
    const DeviceBuffer<T> weights(std::vector<T>(half.begin(), half.end()));
    const DeviceBuffer<T> between(task.spec().size());
    const Images images = images_of(task);
    symmetric_filter(task.input<T>(), between.data(), images, weights.data(), radius, true);
    symmetric_filter(between.data(), task.output<T>(), images, weights.data(), radius, false);
  });
}

}  // namespace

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

std::vector<Implementation> filter_stages() {
  return {{"remove_outliers", remove_outliers}, {"median", median}, {"gaussian", gaussian}};
}

}  // namespace lockstep::gpu
