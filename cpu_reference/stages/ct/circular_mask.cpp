#include <algorithm>

#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void blank_corners(HostTask& task) {
  const Index height = task.input().spec().extent(-2);
  const Index width = task.input().spec().extent(-1);
  const double diameter =
      task.parameters().real("radius") * static_cast<double>(std::min(height, width));
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const auto outside = static_cast<Stored<T>>(task.parameters().real("value"));
  parallel_for(std::ssize(in) / width, task.monitor, [&](Index line) {
    const Index y = 2 * (line % height) - height + 1;
    for (Index i = line * width, x = 1 - width; x < width; ++i, x += 2)
      out[i] = static_cast<double>(x * x + y * y) > diameter * diameter ? outside : in[i];
  });
}

}  // namespace

void circular_mask(HostTask& task) {
  with_precision(task, [&]<class T>(T) { blank_corners<T>(task); });
}

}  // namespace lockstep::cpu
