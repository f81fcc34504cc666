#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/stages.hpp"
#include "gpu/stages/ct/parallel_stages.hpp"
#include "gpu/stages/ct/stages.hpp"

namespace lockstep::gpu {
namespace {

constexpr double pi = std::numbers::pi;

std::vector<double> window_table(const std::string& name, Index length) {
  // Each takes the frequency in cycles per pixel, from 0 to 1/2.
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

/// Views that look the same way, and the arc of [0, pi) that they span.
struct Direction {
  double from;
  double to;
  std::vector<std::size_t> views;
};

std::vector<Direction> directions_of(const std::vector<double>& angles) {
  std::multimap<double, std::size_t> by_angle;
  for (std::size_t view = 0; view < angles.size(); ++view) {
    const double folded = std::fmod(angles[view], pi);
    by_angle.emplace(folded < 0 ? folded + pi : folded, view);
  }
  std::vector<Direction> directions;
  for (const auto& [angle, view] : by_angle) {
    if (directions.empty() || angle - directions.back().to > ct::same_direction) {
      directions.push_back({angle, angle, {}});
    }
    directions.back().to = angle;
    directions.back().views.push_back(view);
  }
  Direction& first = directions.front();
  const Direction& last = directions.back();
  if (directions.size() > 1 && first.from + pi - last.to <= ct::same_direction) {
    first.from = last.from - pi;
    first.views.insert(first.views.end(), last.views.begin(), last.views.end());
    directions.pop_back();
  }
  return directions;
}

std::vector<double> view_weights(const std::vector<double>& angles) {
  const std::vector<Direction> directions = directions_of(angles);
  const std::size_t count = directions.size();
  std::vector<double> gap_before(count);
  for (std::size_t i = 0; i < count; ++i) {
    gap_before[i] = directions[i].from - (i > 0 ? directions[i - 1].to : directions.back().to - pi);
  }
  double widest_counted = pi;
  if (count > 1 && ct::missing_wedge(angles) > 0) {
    std::vector<double> sorted = gap_before;
    std::ranges::sort(sorted);
    widest_counted = sorted[count - 2];
  }
  std::vector<double> weights(angles.size());
  for (std::size_t i = 0; i < count; ++i) {
    const double gaps = std::min(gap_before[i], widest_counted) +
                        std::min(gap_before[(i + 1) % count], widest_counted);
    const auto& [from, to, views] = directions[i];
    for (const std::size_t view : views) {
      weights[view] = (to - from + gaps / 2) / static_cast<double>(views.size());
    }
  }
  return weights;
}

}  // namespace

void fbp_filter(Task& task) {
  if (ct::is_offset(task.spec(), task.parameters())) return fdk_filter(task);
  const Scan scan = scan_of(task);
  const Region& region = task.call().region;
  const std::vector<double> weights = view_weights(region.whole.attributes[attribute::angles]);
  const double spacing = task.spec().axes[2].spacing;
  std::vector<float> scales(scan.views);
  for (Index view = 0; view < scan.views; ++view) {
    scales[view] =
        static_cast<float>(weights[region.offset[0] + view] / (spacing > 0 ? spacing : 1));
  }
  ramp_filter(task, scan, scales);
}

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

void backproject(Task& task) {
  const Scan scan = scan_of(task);
  std::array<std::vector<ViewSlot>, 4> quadrants;
  for (Index view = 0; view < scan.views; ++view) {
    const double angle = task.spec().attributes[attribute::angles].at(view);
    const ViewSlot slot{std::cos(angle), -std::sin(angle), view};
    quadrants.at(quadrant_of(slot)).push_back(slot);
  }
  std::vector<ViewSlot> slots;
  std::array<int, 4> batches_through{};
  for (std::size_t i = 0; i < quadrants.size(); ++i) {
    slots.insert(slots.end(), quadrants[i].begin(), quadrants[i].end());
    while (slots.size() % views_per_batch != 0) slots.push_back({0, 0, -1});
    batches_through[i] = static_cast<int>(slots.size() / views_per_batch);
  }

  const DeviceBuffer device_slots(slots);
  const ArraySpec& volume = task.call().outputs.at(0);
  const Backprojection geometry{device_slots.data(), batches_through,
                                volume.attributes[attribute::center].value_or(0), volume.extent(2)};
  for (Index row = 0; row < scan.rows;) {
    if (row > 0) task.progress(row, scan.rows);
    row += backproject_rows(scan, geometry, row, task.output<float>(), task.tally("not_finite"));
  }
}

}  // namespace lockstep::gpu
