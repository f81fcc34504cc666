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

void ramp_filter(Task& task, Scan scan, const std::vector<float>& scales, double arc_step) {
  const Index length = ct::padded_length(scan.columns);
  const DeviceBuffer window(window_table(task.parameters().choice("window"), length));
  const DeviceBuffer<float> gain(length / 2 + 1);
  ramp_gain(task.plans(), window.data(), length, arc_step, gain.data());
  const DeviceBuffer view_scale(scales);

  const LinePadding padding = std::map<std::string, LinePadding>{
      {"zero", LinePadding::zero},
      {"edge", LinePadding::edge},
      {"fade", LinePadding::fade}}.at(task.parameters().choice("padding"));
  const RampFilter filter{scan, LineFft(length / 2), padding, gain.data(), view_scale.data()};
  const Index lines = scan.views * scan.rows;
  const Index together = divide_up(Index{1} << 31, length);
  for (Index first = 0; first < lines; first += together) {
    if (first > 0) task.progress(first, lines);
    filter_lines(filter, {first, std::min(first + together, lines)}, task.output<float>(),
                 task.tally("not_finite"));
  }
}

}  // namespace lockstep::gpu
