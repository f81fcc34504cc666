#include <opencv2/imgproc.hpp>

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

/// Links each element of one image to the first of its component within that image.
void link_image(HostTask& task, const Volumes& shape, Index first, bool full) {
  const int height = static_cast<int>(shape.height);
  const int width = static_cast<int>(shape.width);
  const Index pixels = shape.height * shape.width;
  Vector<std::uint8_t> mask(pixels);
  with_type(task.input().spec().dtype, [&]<class T>(T) {
    std::ranges::transform(task.input().values<T>().subspan(first, pixels), mask.begin(),
                           [](T value) { return value != 0; });
  });
  const auto links = task.outputs[0].writable<std::int32_t>().subspan(first, pixels);
  cv::Mat1i components(height, width, links.data());
  std::vector<std::int32_t> starts(
      cv::connectedComponents(cv::Mat1b(height, width, mask.data()), components, full ? 8 : 4,
                              CV_32S, cv::CCL_WU),
      -1);
  for (Index i = 0; i < pixels; ++i) {
    std::int32_t& start = starts[links[i]];
    if (start < 0 && links[i] > 0) start = static_cast<std::int32_t>(first + i);
    links[i] = start;
  }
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
  const bool full = task.parameters().choice("connectivity") == "full";
  parallel_for(shape.count * shape.depth, task.monitor.part(0, 2), [&](Index image) {
    link_image(task, shape, image * shape.height * shape.width, full);
  });
  // OpenCV has no volumes, so each slice is joined here to the one before it.
  const Index reach = full ? 1 : 0;
  const Monitor joining = task.monitor.part(1, 2);
  for (Index row = 0; shape.depth > 1 && row < shape.rows(); ++row) {
    joining.report(static_cast<double>(row) / static_cast<double>(shape.rows()));
    for (Index dy = -reach; dy <= reach; ++dy) {
      for (Index dx = -reach; dx <= reach; ++dx) join_row(labels, shape, row, {0, -1, dy, dx});
    }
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
