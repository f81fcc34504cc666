#include "gpu/stages/images/metrics.hpp"

#include <cmath>

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/value_range.hpp"

namespace lockstep::gpu {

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
    task.set("ssim", {sum_similarity(result, truth, shape, range) / windows});
  });
}

}  // namespace lockstep::gpu
