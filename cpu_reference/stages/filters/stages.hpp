#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

void remove_outliers(HostTask& task);
void median(HostTask& task);
void gaussian(HostTask& task);
void unsharp(HostTask& task);
void gradient_magnitude(HostTask& task);
void bandpass(HostTask& task);
void morphology(HostTask& task);
void top_hat(HostTask& task);
void estimate_noise(HostTask& task);
void bilateral(HostTask& task);
void nonlocal_means(HostTask& task);
void tv_denoise_step(HostTask& task);
void tv_denoise_finish(HostTask& task);

/// Runs any stage, and keeps NaN from spreading if its call asks for that.
void run_around_missing(HostTask& task, void (*filter)(HostTask&));

inline std::vector<Implementation> filter_stages() {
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
          {"tv_denoise.start", start_from_zero},
          {"tv_denoise.step", tv_denoise_step},
          {"tv_denoise.finish", tv_denoise_finish}};
}

/// exp(-n^2 / (2 sigma^2)) for |n| <= radius, scaled to sum to 1.
template <class T>
std::vector<T> gaussian_taps(double sigma, Index radius) {
  const auto bell = [sigma](Index n) {
    const Wide<T> t = static_cast<Wide<T>>(n) / sigma;
    return std::exp(-t * t / 2);
  };
  Wide<T> sum = 0;
  for (Index n = -radius; n <= radius; ++n) sum += bell(n);
  std::vector<T> taps(2 * radius + 1);
  for (Index n = -radius; n <= radius; ++n) taps[n + radius] = static_cast<T>(bell(n) / sum);
  return taps;
}

}  // namespace lockstep::cpu
