#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// Union-find in the output itself, so that it takes no other memory. An element holds the offset
/// of an earlier one of its part, or its own if it is the first; the background holds -1.
std::int32_t first_of_part(std::span<std::int32_t> links, std::int32_t at) {
  while (links[at] != at) at = links[at] = links[links[at]];
  return at;
}

/// The neighbours that come before an element.
std::vector<VoxelIndex> earlier_neighbours(const Volumes& shape, bool full) {
  std::vector<VoxelIndex> steps;
  for (Index i = 0; i < 13; ++i) {
    const VoxelIndex step{0, i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
    if (std::abs(step.z) <= shape.along_z(1) &&
        (full || std::abs(step.z) + std::abs(step.y) + std::abs(step.x) == 1))
      steps.push_back(step);
  }
  return steps;
}

void join_row(std::span<std::int32_t> links, const Volumes& shape, Index row,
              const VoxelIndex& step) {
  const VoxelIndex at = start_of_row(shape, row);
  const VoxelIndex beside{at.volume, at.z + step.z, at.y + step.y, 0};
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

}  // namespace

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
    for (const VoxelIndex& step : steps) join_row(labels, shape, row, step);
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

}  // namespace lockstep::cpu
