#include "core/images/stages.hpp"
#include "cpu_reference/images/stages.hpp"
#include "cpu_reference/places.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
T repaired(const T* image, const Volumes& shape, const Place& at, double factor) {
  std::array<T, 8> near{};
  Index count = 0;
  for (Index y = std::max<Index>(0, at.y - 1); y < std::min(shape.height, at.y + 2); ++y) {
    for (Index x = std::max<Index>(0, at.x - 1); x < std::min(shape.width, at.x + 2); ++x) {
      const T other = image[y * shape.width + x];
      if ((y == at.y && x == at.x) || !std::isfinite(other)) continue;
      Index place = count++;
      for (; place > 0 && near[place - 1] > other; --place) near[place] = near[place - 1];
      near[place] = other + T{0};
    }
  }
  const T value = image[at.y * shape.width + at.x];
  if (count < 3) return value;
  const Index outermost = count > 3 ? 1 : 0;
  const double low = near[outermost];
  const double high = near[count - 1 - outermost];
  const double slack = factor * (high - low);
  return !std::isfinite(value) || value - high > slack || low - value > slack ? near[count / 2]
                                                                              : value;
}

}  // namespace

void repair_pixels(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), 2);
  const double factor = task.parameters().real("factor");
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const auto in = task.input().values<T>();
    const auto out = task.outputs[0].writable<T>();
    each_place(shape, task.monitor, [&](Index i, const Place& at) {
      out[i] = repaired(&in[at.volume * shape.voxels()], shape, at, factor);
    });
  });
}

}  // namespace lockstep::cpu
