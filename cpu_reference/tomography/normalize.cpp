#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/tomography/geometry.hpp"
#include "cpu_reference/tomography/stages.hpp"

namespace lockstep::cpu {
namespace {

constexpr Index grain = Index{1} << 16;

/// The last `suspects` values are weighed by how far they lie above the others.
template <class W>
W robust_mean(std::span<const W> values, Index suspects) {
  const std::span<const W> others = values.first(values.size() - suspects);
  W count = static_cast<W>(others.size());
  W sum = std::accumulate(others.begin(), others.end(), W{});
  const W mean = sum / count;
  if (suspects == 0) return mean;
  W squares = 0;
  for (const W value : others) squares += (value - mean) * (value - mean);
  const W trusted = tomography::zinger_deviations * std::sqrt(squares / (count - 1)) +
                    tomography::zinger_share * std::abs(mean);
  for (const W value : values.last(suspects)) {
    const W weight = value - mean <= trusted ? 1 : std::max<W>(0, 2 - (value - mean) / trusted);
    sum += weight * value;
    count += weight;
  }
  return sum / count;
}

/// Each pixel's mean over the frames of an input; zeros if it is absent.
template <class T>
std::vector<Wide<T>> mean_frame(const HostTask& task, const std::string& name, Index pixels) {
  std::vector<Wide<T>> mean(pixels);
  if (!task.inputs.contains(name)) return mean;
  const auto values = task.inputs.at(name).values<Stored<T>>();
  const Index frames = std::ssize(values) / pixels;
  const Index suspects =
      task.parameters().choice("average") == "robust" ? tomography::suspect_frames(frames) : 0;
  parallel_ranges(pixels, grain / 16, task.monitor.part(0, 100), [&](Range run) {
    std::vector<Wide<T>> own(frames);
    for (Index p = run.from; p < run.to; ++p) {
      for (Index frame = 0; frame < frames; ++frame) own[frame] = values[frame * pixels + p];
      for (auto end = own.end(); end != own.end() - suspects; --end)
        std::iter_swap(std::max_element(own.begin(), end), end - 1);
      mean[p] = robust_mean<Wide<T>>(own, suspects);
    }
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
