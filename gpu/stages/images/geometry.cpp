#include "gpu/stages/images/geometry.hpp"

#include "gpu/array/remap.hpp"
#include "gpu/stages/images/resample.hpp"

namespace lockstep::gpu {
namespace {

filters::Border border_of(const Task& task) {
  return filters::border_named(task.parameters().has("border") ? task.parameters().choice("border")
                                                               : "nearest");
}

}  // namespace

void move_elements(Task& task, const std::vector<images::AxisMap>& maps) {
  const ArraySpec& spec = task.spec();
  std::vector<MappedAxis> axes;
  for (const auto [first, step] : maps) {
    const auto axis = static_cast<int>(axes.size());
    axes.push_back({spec.extent(axis), task.call().outputs[0].extent(axis), first, step});
  }
  remap(task.input_as("input", spec.dtype), task.output_memory(), size_of(spec.dtype), axes,
        border_of(task));
}

void warp(Task& task, const images::Warp& how) {
  with_precision(task, [&]<class T>(T) {
    resample(task.input<T>(), task.output<T>(),
             {how.from, how.to, how.matrix,
              task.has("shifts") ? task.input<double>("shifts") : nullptr, how.volumes_per_shift,
              border_of(task), task.parameters().choice("interpolation") == "nearest"});
  });
}

}  // namespace lockstep::gpu
