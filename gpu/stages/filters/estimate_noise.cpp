#include "gpu/stages/filters/estimate_noise.hpp"

#include <cmath>
#include <numbers>

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void estimate_noise(Task& task) {
  const Volumes shape = images::volumes_of(task.spec(), 2);
  with_precision(task, [&]<class T>(T) {
    task.set("noise", {roughness(task.input<T>(), shape) * std::sqrt(std::numbers::pi / 72)});
  });
}

}  // namespace lockstep::gpu
