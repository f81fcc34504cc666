#include "gpu/array/remap.hpp"
#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"

namespace lockstep::gpu {
namespace {

/// `planes` holds the input's plane for each of the output's, or -1; it is null if they are the
/// same.
template <class Word>
void remap_planes(const void* in, void* out, const Index* planes, Index count, MappedAxis down,
                  MappedAxis across, filters::Border border) {
  tabulate_voxels("moving elements", static_cast<Word*>(out), {count, 1, down.to, across.to},
                  [=] __device__(Index, const Voxel& at) {
                    const Index plane = planes ? planes[at.volume] : at.volume;
                    const Index y = fold(down.first + down.step * at.y, down.from, border);
                    const Index x = fold(across.first + across.step * at.x, across.from, border);
                    return (plane | y | x) < 0 ? Word{}
                                               : static_cast<const Word*>(
                                                     in)[(plane * down.from + y) * across.from + x];
                  });
}

__global__ void plane_table_kernel(Index* planes, Index count, const MappedAxis* axes, int rank,
                                   filters::Border border) {
  if (thread_index() >= count) return;
  Index rest = thread_index();
  Index plane = 0;
  Index stride = 1;
  for (int axis = rank - 1; axis >= 0 && plane >= 0; --axis) {
    const Index index =
        fold(axes[axis].first + axes[axis].step * (rest % axes[axis].to), axes[axis].from, border);
    plane = index < 0 ? -1 : plane + index * stride;
    rest /= axes[axis].to;
    stride *= axes[axis].from;
  }
  planes[thread_index()] = plane;
}

}  // namespace

void remap(const void* in, void* out, Index width, std::vector<MappedAxis> axes,
           filters::Border border) {
  axes.insert(axes.begin(), 2, MappedAxis{});
  const int leading = static_cast<int>(axes.size()) - 2;
  Index count = 1;
  bool moved = false;
  for (int axis = 0; axis < leading; ++axis) {
    count *= axes[axis].to;
    moved = moved || axes[axis].first != 0 || axes[axis].to != axes[axis].from;
  }
  const DeviceBuffer<Index> planes(count);
  if (moved)
    launch(for_each("finding planes", count), plane_table_kernel, planes.data(), count,
           DeviceBuffer(axes).data(), leading, border);
  auto move = remap_planes<Complex<double>>;
  if (width == 1) move = remap_planes<std::uint8_t>;
  if (width == 2) move = remap_planes<std::uint16_t>;
  if (width == 4) move = remap_planes<std::uint32_t>;
  if (width == 8) move = remap_planes<std::uint64_t>;
  move(in, out, moved ? planes.data() : nullptr, count, axes[leading], axes.back(), border);
}

}  // namespace lockstep::gpu
