#include "gpu/array/algorithms.hpp"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/label.hpp"
#include "gpu/stages/images/select_objects.hpp"

namespace lockstep::gpu {

void keep_objects(const std::int32_t* labels, Volumes shape, ObjectFilter filter, std::int32_t* out,
                  std::int64_t* count) {
  constexpr unsigned cut = 1U << 31;
  const Index objects =
      1 + std::max<Index>(0, static_cast<Index>(greatest_value(labels, shape.size())));
  const DeviceBuffer<unsigned> measures(objects);
  unsigned* sizes = measures.data();
  clear(sizes, objects * Index{sizeof(unsigned)});
  each_voxel("sizing objects", shape, [=] __device__(Index i, const Voxel& at) {
    if (labels[i] < 1) return;
    atomicAdd(&sizes[labels[i]], 1U);
    if (filter.drop_cut && is_on_border(shape, at)) atomicOr(&sizes[labels[i]], cut);
  });
  // A label that stays is a tree of its own in a forest of labels.
  const DeviceBuffer<int> forest(objects);
  const DeviceBuffer<int> numbers(objects);
  tabulate("choosing objects", forest.data(), objects, [=] __device__(Index label) {
    return sizes[label] < cut && sizes[label] >= filter.least && sizes[label] <= filter.most
               ? static_cast<int>(label)
               : -1;
  });
  number_forest(forest.data(), objects, numbers.data(), count);
  tabulate("renumbering", out, shape.size(),
           [=, number = numbers.data()] __device__(Index i) { return number[max(labels[i], 0)]; });
}

}  // namespace lockstep::gpu
