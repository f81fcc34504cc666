#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class W>
struct PixelMean {
  W value = 0;
  W error = 0;  ///< The standard error, or 0 with too few frames to tell.
};

/// A mean without zingers: the last `suspects` values count less the further they lie above the
/// others.
template <class W>
PixelMean<W> robust_mean(std::span<const W> values, Index suspects) {
  const std::span<const W> others = values.first(values.size() - suspects);
  W count = static_cast<W>(others.size());
  W sum = std::accumulate(others.begin(), others.end(), W{});
  const W mean = sum / count;
  if (suspects == 0) return {mean};
  W squares = 0;
  for (const W value : others) squares += (value - mean) * (value - mean);
  const W error = suspects == 2 ? std::sqrt(squares / (count - 1) / count) : 0;
  const W deviation = count > 1 ? std::sqrt(squares / (count - 1))
                                : std::sqrt(std::abs(mean)) + ct::lone_frame_share * std::abs(mean);
  const W trusted = ct::zinger_deviations * deviation + ct::zinger_share * std::abs(mean);
  for (const W value : values.last(suspects)) {
    const W weight = value - mean <= trusted ? 1 : std::max<W>(0, 2 - (value - mean) / trusted);
    sum += weight * value;
    count += weight;
  }
  return {sum / count, error};
}

/// Each pixel's mean over some frames of an input.
template <class T>
std::vector<PixelMean<Wide<T>>> mean_frame(const HostTask& task, const std::string& name,
                                           Index pixels, Range run_of_frames) {
  std::vector<PixelMean<Wide<T>>> mean(pixels);
  const auto values = task.inputs.at(name).values<Stored<T>>().subspan(run_of_frames.from * pixels);
  const Index frames = run_of_frames.size();
  const Index suspects =
      task.parameters().choice("average") == "robust" ? ct::suspect_frames(frames) : 0;
  parallel_ranges(pixels, 4096, task.monitor.part(0, 100), [&](Range run) {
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
void divide_by_flats(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index pixels = task.input().spec().extent(-2) * task.input().spec().extent(-1);
  const auto darks = task.inputs.find("darks");
  const auto dark = darks == task.inputs.end()
                        ? std::vector<PixelMean<Wide<T>>>(pixels)
                        : mean_frame<T>(task, "darks", pixels, {0, darks->second.size() / pixels});
  const ArraySpec& flats = task.inputs.at("flats").spec();
  std::vector<std::vector<T>> beams;  // Flat less dark, for each run; 0 marks a dead pixel.
  for (const Range run : ct::flat_runs(flats)) {
    const auto flat = mean_frame<T>(task, "flats", pixels, run);
    std::vector<T>& beam = beams.emplace_back(pixels);
    for (Index p = 0; p < pixels; ++p) {
      const Wide<T> open = flat[p].value - dark[p].value;
      const bool live = std::isfinite(open) &&
                        open > ct::least_flat_margin * std::abs(flat[p].value) &&
                        open > ct::lit_errors * flat[p].error;
      beam[p] = live ? static_cast<T>(open) : 0;
    }
  }

  const Numbers positions = ct::places_among_flats(task.input().spec(), flats);
  std::atomic<Index> not_finite = 0;
  parallel_for(std::ssize(in) / pixels, task.monitor, [&](Index frame) {
    const std::vector<T>& before = beams[static_cast<std::size_t>(positions[frame])];
    const std::vector<T>& after = beams[static_cast<std::size_t>(std::ceil(positions[frame]))];
    const auto part = static_cast<T>(positions[frame] - std::floor(positions[frame]));
    for (Index p = 0; p < pixels; ++p) {
      const Index i = frame * pixels + p;
      const T beam = before[p] + part * (after[p] - before[p]);
      out[i] = before[p] == 0 || after[p] == 0 ? 1 : (in[i] - static_cast<T>(dark[p].value)) / beam;
      if (std::isfinite(out[i])) continue;
      out[i] = 1;
      ++not_finite;
    }
  });
  Index dead = 0;
  for (Index p = 0; p < pixels; ++p)
    dead += std::ranges::any_of(beams, [p](const std::vector<T>& beam) { return beam[p] == 0; })
                ? 1
                : 0;
  task.counts = {{"dead_pixels", dead}, {"not_finite", not_finite}};
}

}  // namespace

void flat_field(HostTask& task) {
  task.counts = {{"dead_pixels", 0}, {"not_finite", 0}};
  if (ct::is_normalized(task.input().spec(), task.parameters()))
    return pass_on(task, "input", "output");
  with_precision(task, [&]<class T>(T) { divide_by_flats<T>(task); });
}

}  // namespace lockstep::cpu
