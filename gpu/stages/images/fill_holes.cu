// The background is labelled, and its parts that touch no border are holes.

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/fill_holes.hpp"
#include "gpu/stages/images/label.hpp"

namespace lockstep::gpu {

void fill_enclosed(RealArray mask, Volumes shape, std::uint8_t* out) {
  tabulate("inverting", out, mask.count,
           [=] __device__(Index i) { return static_cast<std::uint8_t>(value_at(mask, i) == 0); });
  const DeviceBuffer<std::int32_t> parts(mask.count);
  const DeviceBuffer<std::int64_t> count(1);
  label_parts({out, DType::uint8, mask.count}, shape, false, parts.data(), count.data());
  const Index flags = count.front() + 1;
  const DeviceBuffer<int> open(flags);
  clear(open.data(), flags * Index{sizeof(int)});
  each_voxel("finding the outside", shape,
             [=, part = parts.data(), outside = open.data()] __device__(Index i, const Voxel& at) {
               if (part[i] > 0 && is_on_border(shape, at)) atomicOr(&outside[part[i]], 1);
             });
  tabulate("filling holes", out, mask.count,
           [part = parts.data(), outside = open.data()] __device__(Index i) {
             return static_cast<std::uint8_t>(outside[part[i]] == 0);
           });
}

}  // namespace lockstep::gpu
