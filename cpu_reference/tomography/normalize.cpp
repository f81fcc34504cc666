#include <algorithm>
#include <atomic>

#include "core/tomography/geometry.hpp"
#include "cpu_reference/tomography/stages.hpp"

namespace lockstep::cpu {
namespace {

constexpr Index grain = Index{1} << 16;

/// Each pixel's mean over the frames of an input; zeros if it is absent.
template <class T>
std::vector<Wide<T>> mean_frame(const HostTask& task, const std::string& name, Index pixels) {
  std::vector<Wide<T>> mean(pixels);
  if (!task.inputs.contains(name)) return mean;
  const auto values = task.inputs.at(name).values<Stored<T>>();
  const Index frames = std::ssize(values) / pixels;
  parallel_ranges(pixels, grain, task.monitor.part(0, 100), [&](Range run) {
    for (Index frame = 0; frame < frames; ++frame) {
      for (Index p = run.from; p < run.to; ++p) mean[p] += values[frame * pixels + p];
    }
    for (Index p = run.from; p < run.to; ++p) mean[p] /= static_cast<Wide<T>>(frames);
  });
  return mean;
}

template <class T>
void correct(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index pixels = task.input().spec().extent(-2) * task.input().spec().extent(-1);
  const auto flat = mean_frame<T>(task, "flats", pixels);
  const auto dark = mean_frame<T>(task, "darks", pixels);

  std::vector<T> beam(pixels);  // 0 marks a dead pixel.
  for (Index p = 0; p < pixels; ++p) {
    const Wide<T> open = flat[p] - dark[p];
    const bool live =
        std::isfinite(open) && open > tomography::least_flat_margin * std::abs(flat[p]);
    beam[p] = live ? static_cast<T>(open) : 0;
  }

  std::atomic<Index> not_finite = 0;
  parallel_for(std::ssize(in) / pixels, task.monitor, [&](Index frame) {
    for (Index p = 0; p < pixels; ++p) {
      const Index i = frame * pixels + p;
      out[i] = beam[p] == 0 ? 1 : (in[i] - static_cast<T>(dark[p])) / beam[p];
      if (std::isfinite(out[i])) continue;
      out[i] = 1;
      ++not_finite;
    }
  });
  task.counts = {{"dead_pixels", std::ranges::count(beam, 0)}, {"not_finite", not_finite}};
}

template <class T>
void take_log(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const auto floor = static_cast<T>(task.parameters().real("floor"));
  std::atomic<Index> floored = 0;
  parallel_ranges(std::ssize(in), grain, task.monitor, [&](Range run) {
    Index below = 0;
    for (Index i = run.from; i < run.to; ++i) {
      const T value = std::isfinite(in[i]) ? in[i] : 1;
      below += value < floor ? 1 : 0;
      out[i] = -std::log(std::max(value, floor));
    }
    floored += below;
  });
  task.counts = {{"floored", floored}, {"not_finite", count_not_finite(task.input())}};
}

}  // namespace

void flat_field(HostTask& task) {
  with_precision(task, [&]<class T>(T) { correct<T>(task); });
}

void minus_log(HostTask& task) {
  with_precision(task, [&]<class T>(T) { take_log<T>(task); });
}

}  // namespace lockstep::cpu
