#include "gpu/stages/ct/ramp.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {
namespace {

std::vector<double> window_table(const std::string& name, Index length) {
  using std::numbers::pi;
  // Each window takes the frequency in cycles per pixel, from 0 to 1/2.
  const std::map<std::string, double (*)(double)> windows{
      {"ramp", [](double) { return 1.0; }},
      {"shepp-logan", [](double v) { return v > 0 ? std::sin(pi * v) / (pi * v) : 1.0; }},
      {"cosine", [](double v) { return std::cos(pi * v); }},
      {"hamming", [](double v) { return 0.54 + 0.46 * std::cos(2 * pi * v); }},
      {"hann", [](double v) { return std::pow(std::cos(pi * v), 2); }},
      {"parzen", [](double v) {
         return v > 0.25 ? 16 * std::pow(0.5 - v, 3) : 1 - 24 * v * v + 48 * v * v * v;
       }}};
  const auto window = windows.at(name);
  std::vector<double> table(length / 2 + 1);
  for (Index k = 0; k < std::ssize(table); ++k) {
    table[k] = window(static_cast<double>(k) / static_cast<double>(length));
  }
  return table;
}

}  // namespace

void ramp_filter(Task& task, Scan scan, const std::vector<float>& scales) {
  const Index length = ct::padded_length(scan.columns);
  const DeviceBuffer window(window_table(task.parameters().choice("window"), length));
  const DeviceBuffer<float> gain(length / 2 + 1);
  ramp_gain(window.data(), length, gain.data());
  const DeviceBuffer view_scale(scales);

  // A batch of up to 16 MB stays in the L2 cache through its five passes. Its size depends on the
  // length alone, so cuFFT picks the same kernels, and gives the same bits, for any region.
  const Index capacity = std::clamp<Index>((Index{1} << 22) / length, 1, 4096);
  const RealFft& fft = task.plans().real(length, capacity);
  const DeviceBuffer<float> padded(capacity * (length + 2));
  const LinePadding padding = std::map<std::string, LinePadding>{
      {"zero", LinePadding::zero},
      {"edge", LinePadding::edge},
      {"fade", LinePadding::fade}}.at(task.parameters().choice("padding"));
  const Index lines = scan.views * scan.rows;
  for (Index first = 0; first < lines; first += capacity) {
    if (first / capacity % 256 == 255) task.progress(first, lines);
    const LineBatch batch{padded.data(), length, capacity, first,
                          std::min(capacity, lines - first)};
    pad_lines(scan, batch, padding, task.tally("not_finite"));
    fft.forward(batch.padded);
    apply_gain(batch, gain.data());
    fft.inverse(batch.padded);
    crop_lines(scan, batch, view_scale.data(), task.output<float>());
  }
}

}  // namespace lockstep::gpu
