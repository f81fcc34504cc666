#include <algorithm>
#include <cmath>

#include "core/stages/images/stages.hpp"
#include "gpu/stages/images/kernels.hpp"
#include "gpu/stages/images/stages.hpp"

namespace lockstep::gpu {
namespace {

void label(Task& task) {
  label_parts(elements_of(task, "input", task.spec().dtype),
              images::volumes_of(task.spec(), task.parameters()),
              task.parameters().choice("connectivity") == "full", task.output<std::int32_t>(),
              task.output<std::int64_t>(1));
}

void metrics(Task& task) {
  const Volumes shape = images::volumes_of(task.spec(), task.parameters());
  const auto own = finite_range(task, "truth");
  const double range = task.parameters().real("range", own.second - own.first);
  const auto windows = static_cast<double>(shape.count * (shape.depth - shape.along_z(6)) *
                                           (shape.height - 6) * (shape.width - 6));
  with_precision(task, [&]<class T>(T) {
    const T* result = task.input<T>();
    const T* truth = task.input<T>("truth");
    const auto [error, size] = Vectors<T>::distance(result, truth, shape.size()).front();
    task.set("nrmse", {std::sqrt(error / size)});
    task.set("psnr", {10 * std::log10(power(range) * static_cast<double>(shape.size()) / error)});
    task.set("ssim", {Pointwise<T>::similarity(result, truth, shape, range) / windows});
  });
}

}  // namespace

std::vector<Implementation> measure_stages() {
  return {{"label", label},         {"fill_holes", fill_holes},         {"distance", distance},
          {"watershed", watershed}, {"select_objects", select_objects}, {"regions", regions},
          {"metrics", metrics}};
}

}  // namespace lockstep::gpu
