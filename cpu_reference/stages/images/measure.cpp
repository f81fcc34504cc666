#include <limits>

#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/images/stages.hpp"
#include "cpu_reference/stages/primitives/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Union-find in the output itself, so that it takes no other memory. An element holds the offset
/// of an earlier one of its part, or its own if it is the first; the background holds -1.
std::int32_t first_of_part(std::span<std::int32_t> links, std::int32_t at) {
  while (links[at] != at) at = links[at] = links[links[at]];
  return at;
}

/// The neighbours that come before an element.
std::vector<Place> earlier_neighbours(const Volumes& shape, bool full) {
  std::vector<Place> steps;
  for (Index i = 0; i < 13; ++i) {
    const Place step{0, i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
    if (std::abs(step.z) <= shape.along_z(1) &&
        (full || std::abs(step.z) + std::abs(step.y) + std::abs(step.x) == 1))
      steps.push_back(step);
  }
  return steps;
}

void join_row(std::span<std::int32_t> links, const Volumes& shape, Index row, const Place& step) {
  const Place at = place_of_row(shape, row);
  const Place beside{at.volume, at.z + step.z, at.y + step.y, 0};
  if (std::min(beside.z, beside.y) < 0 || !is_within(shape, beside)) return;
  const std::int32_t* own = &links[row * shape.width];
  const std::int32_t* other = &links[offset_of(shape, beside)];
  for (Index x = step.x < 0 ? 1 : 0; x + std::max<Index>(step.x, 0) < shape.width; ++x) {
    if (own[x] < 0 || other[x + step.x] < 0 || own[x] == other[x + step.x]) continue;
    const std::int32_t a = first_of_part(links, own[x]);
    const std::int32_t b = first_of_part(links, other[x + step.x]);
    links[std::max(a, b)] = std::min(a, b);
  }
}

void label(HostTask& task) {
  const Volumes shape = volumes_of(task);
  const auto labels = task.outputs[0].writable<std::int32_t>();
  with_type(task.input().spec().dtype, [&]<class T>(T) {
    const auto mask = task.input().values<T>();
    each(shape.size(),
         [&](Index i) { labels[i] = mask[i] != 0 ? static_cast<std::int32_t>(i) : -1; });
  });
  const auto steps = earlier_neighbours(shape, task.parameters().choice("connectivity") == "full");
  for (Index row = 0; row < shape.rows(); ++row) {
    task.monitor.report(static_cast<double>(row) / static_cast<double>(shape.rows()));
    for (const Place& step : steps) join_row(labels, shape, row, step);
  }
  // Every link leads backwards, to an element that already has its label.
  std::int32_t count = 0;
  for (Index i = 0; i < shape.size(); ++i) {
    const std::int32_t link = labels[i];
    if (link == i) {
      labels[i] = ++count;
    } else {
      labels[i] = link < 0 ? 0 : labels[link];
    }
  }
  task.outputs[1].writable<std::int64_t>()[0] = count;
}

/// Of the window whose first element is at `corner`. Values are taken from the first, so that an
/// offset costs the covariances no digits.
template <class W>
W similarity(const W* a, const W* b, const Volumes& shape, W range) {
  constexpr Index side = 7;
  const Index lines = shape.dimensions == 3 ? side * side : side;
  std::array<W, 4> sums{};
  for (Index line = 0; line < lines; ++line) {
    const Index first = (line / side * shape.height + line % side) * shape.width;
    for (Index i = first; i < first + side; ++i) {
      const W x = a[i] - a[0];
      const W y = b[i] - b[0];
      sums = {sums[0] + x, sums[1] + y, sums[2] + x * x + y * y, sums[3] + x * y};
    }
  }
  const auto count = static_cast<W>(lines * side);
  const W mean_a = a[0] + sums[0] / count;
  const W mean_b = b[0] + sums[1] / count;
  const W variances = (sums[2] - (sums[0] * sums[0] + sums[1] * sums[1]) / count) / (count - 1);
  const W covariance = (sums[3] - sums[0] * sums[1] / count) / (count - 1);
  const W c1 = range * range / 10000;
  return (2 * mean_a * mean_b + c1) / (mean_a * mean_a + mean_b * mean_b + c1) *
         ((2 * covariance + 9 * c1) / (variances + 9 * c1));
}

template <class W>
void score(HostTask& task) {
  const Vector<W> result = load<W>(task, "input");
  const Vector<W> truth = load<W>(task, "truth");
  const auto [low, high] = finite_range(task.inputs.at("truth"));
  const W range = task.parameters().real("range", high - low);
  const Volumes shape = volumes_of(task);
  const W error = squared_norm(add(result, -1, truth));
  store_number(task, "nrmse", std::sqrt(error / squared_norm(truth)));
  store_number(task, "psnr", 10 * std::log10(range * range / (error / shape.size())));
  const Volumes windows{shape.count, shape.depth - shape.along_z(6), shape.height - 6,
                        shape.width - 6};
  Vector<W> scores(windows.size());
  each_place(windows, task.monitor, [&](Index i, const Place& at) {
    scores[i] =
        similarity(&result[offset_of(shape, at)], &truth[offset_of(shape, at)], shape, range);
  });
  store_number(task, "ssim",
               sum_of(windows.size(), [&](Index i) { return scores[i]; }) / windows.size());
}

void metrics(HostTask& task) {
  (task.call.precision == Precision::extended ? score<long double> : score<double>)(task);
}

}  // namespace

std::vector<Implementation> measure_stages() {
  return {{"label", label},         {"fill_holes", fill_holes},         {"distance", distance},
          {"watershed", watershed}, {"select_objects", select_objects}, {"regions", regions},
          {"metrics", metrics}};
}

}  // namespace lockstep::cpu
