#include "gpu/stages/filters/stages.hpp"

#include <cmath>
#include <numbers>

#include "core/stages/filters/stages.hpp"
#include "core/stages/images/stages.hpp"
#include "gpu/stages/filters/kernels.hpp"
#include "gpu/variation.hpp"

namespace lockstep::gpu {
namespace {

Images images_of(const Task& task) {
  return {images::volumes_of(task.spec(), task.parameters()),
          filters::border_named(task.parameters().choice("border"))};
}

int radius_of(const Task& task, const char* side) {
  return static_cast<int>(task.parameters().integer(side) / 2);
}

/// The pixels in a square or cube.
Index window_of(const Task& task, int radius) {
  return std::llround(std::pow(2 * radius + 1, images_of(task).dimensions));
}

void replace_by_median(Task& task, Replace replace) {
  const int radius = radius_of(task, "size");
  with_precision(task, [&]<class T>(T) {
    median_filter(task.input<T>(), task.output<T>(), images_of(task), 2 * radius + 1, replace,
                  task.pace(64 * window_of(task, radius)));
  });
}

void median(Task& task) { replace_by_median(task, {.all = true}); }

void remove_outliers(Task& task) {
  const std::string which = filters::spares_outliers(task.spec(), task.parameters())
                                ? "neither"
                                : task.parameters().choice("which");
  replace_by_median(task, {.bright = which == "bright" || which == "both",
                           .dark = which == "dark" || which == "both",
                           .threshold = task.parameters().real("threshold")});
}

void gaussian(Task& task) {
  const auto half = [](double sigma) { return gaussian_half(sigma, std::lround(4 * sigma)); };
  const Images images = images_of(task);
  with_precision(task, [&]<class T>(T) {
    const T* in = task.input<T>();
    const DeviceBuffer<T> slices(images.dimensions == 3 ? images.size() : 1);
    if (images.dimensions == 3) {
      Separable<T>::weigh(in, slices.data(), images,
                          half(images::sigma_along_z(task.spec(), task.parameters())), 2);
      in = slices.data();
    }
    Separable<T>::weigh_images(in, task.output<T>(), images, half(task.parameters().real("sigma")));
  });
}

void unsharp(Task& task) {
  gaussian(task);
  with_precision(task, [&]<class T>(T) {
    Vectors<T>::extend(task.output<T>(), task.spec().size(), task.input<T>(),
                       task.parameters().real("amount"), task.output<T>());
  });
}

void gradient_magnitude(Task& task) {
  with_precision(task, [&]<class T>(T) {
    Padded(task.input<T>(), images_of(task), 1).sobel(task.output<T>());
  });
}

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

/// `out` may be `in`.
template <class T>
void take_extremes(const Task& task, const T* in, T* out, bool greatest) {
  const Images images = images_of(task);
  const int radius = radius_of(task, "size");
  if (task.parameters().choice("shape") == "ball")
    return Padded(in, images, radius)
        .ball_extreme(out, greatest, task.pace(window_of(task, radius)));
  const DeviceBuffer<T> first(images.size());
  Separable<T>::extreme(in, first.data(), images, radius, greatest, 0);
  if (images.dimensions == 2)
    return Separable<T>::extreme(first.data(), out, images, radius, greatest, 1);
  const DeviceBuffer<T> second(images.size());
  Separable<T>::extreme(first.data(), second.data(), images, radius, greatest, 1);
  Separable<T>::extreme(second.data(), out, images, radius, greatest, 2);
}

void apply_shape(Task& task, const std::string& op) {
  with_precision(task, [&]<class T>(T) {
    take_extremes(task, task.input<T>(), task.output<T>(), op == "dilate" || op == "close");
    if (op == "open" || op == "close")
      take_extremes(task, task.output<T>(), task.output<T>(), op == "open");
  });
}

void morphology(Task& task) { apply_shape(task, task.parameters().choice("op")); }

void top_hat(Task& task) {
  const double sign = task.parameters().choice("objects") == "bright" ? 1 : -1;
  apply_shape(task, sign > 0 ? "open" : "close");
  with_precision(task, [&]<class T>(T) {
    Vectors<T>::weigh(task.output<T>(), task.spec().size(), sign, task.input<T>(), -sign,
                      task.output<T>());
  });
}

void estimate_noise(Task& task) {
  const Volumes shape = images::volumes_of(task.spec(), 2);
  with_precision(task, [&]<class T>(T) {
    task.set("noise", {roughness(task.input<T>(), shape) * std::sqrt(std::numbers::pi / 72)});
  });
}

void bilateral(Task& task) {
  const double sigma = task.parameters().real("sigma");
  const int radius = std::max(1, static_cast<int>(std::lrint(1.5 * sigma)));
  with_precision(task, [&]<class T>(T) {
    Padded(task.input<T>(), images_of(task), radius)
        .bilateral(task.output<T>(), sigma, task.parameters().real("sigma_range"),
                   task.pace(8 * window_of(task, radius)));
  });
}

void nonlocal_means(Task& task) {
  const double noise = task.parameters().real("noise");
  if (noise == 0) return task.pass_on("input", "output");
  const int patch = radius_of(task, "patch");
  const int reach = radius_of(task, "window");
  with_precision(task, [&]<class T>(T) {
    Padded(task.input<T>(), images_of(task), patch + reach)
        .nonlocal_means(task.output<T>(), patch, noise, task.parameters().real("strength"),
                        task.pace(window_of(task, patch) * window_of(task, reach)));
  });
}

void tv_denoise(Task& task) {
  const Parameters& parameters = task.parameters();
  with_precision(task, [&]<class T>(T) {
    const Variation<T> problem{images::volumes_of(task.spec(), parameters), task.input<T>(),
                               parameters.real("noise") * parameters.real("strength")};
    const T* dual = task.input<T>("dual");
    if (task.call().kind.ends_with(".finish")) return problem.smooth(dual, task.output<T>());
    T* next = task.result<T>("dual");
    problem.step(parameters.integer("iteration"), dual, task.input<T>("ahead"), next,
                 task.result<T>("ahead"));
    task.set_residual(problem.change(dual, next));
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
  return {{"remove_outliers", remove_outliers},
          {"median", median},
          {"gaussian", gaussian},
          {"unsharp", unsharp},
          {"gradient_magnitude", gradient_magnitude},
          {"bandpass", bandpass},
          {"morphology", morphology},
          {"top_hat", top_hat},
          {"estimate_noise", estimate_noise},
          {"bilateral", bilateral},
          {"nonlocal_means", nonlocal_means},
          {"tv_denoise.start", [](Task& task) { task.clear_outputs(); }},
          {"tv_denoise.step", tv_denoise},
          {"tv_denoise.finish", tv_denoise}};
}

}  // namespace lockstep::gpu
