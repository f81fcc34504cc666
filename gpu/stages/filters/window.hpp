#pragma once

#include <cmath>

#include "core/stages/images/definitions.hpp"
#include "gpu/stage/task.hpp"
#include "gpu/stages/filters/images.hpp"

namespace lockstep::gpu {

inline Images images_of(const Task& task) {
  return {images::volumes_of(task.spec(), task.parameters()),
          filters::border_named(task.parameters().choice("border"))};
}

inline int radius_of(const Task& task, const char* side) {
  return static_cast<int>(task.parameters().integer(side) / 2);
}

/// The pixels in a square or cube.
inline Index window_of(const Task& task, int radius) {
  return std::llround(std::pow(2 * radius + 1, images_of(task).dimensions));
}

}  // namespace lockstep::gpu
