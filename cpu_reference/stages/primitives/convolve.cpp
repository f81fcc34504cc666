#include <algorithm>

#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void convolve_planes(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto weights = task.inputs.at("weights").values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const primitives::Planes image = primitives::planes_of(task.input().spec());
  const primitives::Planes window = primitives::planes_of(task.inputs.at("weights").spec());
  const Border border = filters::border_named(task.parameters().choice("border"));
  const Index sign = task.parameters().choice("mode") == "convolution" ? -1 : 1;
  const Index reach = window.width / 2;

  parallel_for(image.count * image.height, task.monitor, [&](Index line) {
    const Index y = line % image.height;
    std::vector<T> sums(image.width);
    std::vector<T> extended(image.width + 2 * reach);
    for (Index j = 0; j < window.height; ++j) {
      const Index row = source_index(y + sign * (j - window.height / 2), image.height, border);
      for (Index i = 0; i < std::ssize(extended); ++i) {
        const Index x = source_index(i - reach, image.width, border);
        extended[i] = row < 0 || x < 0 ? 0 : in[(line - y + row) * image.width + x];
      }
      for (Index i = 0; i < window.width; ++i) {
        const T weight = weights[j * window.width + i];
        const T* source = &extended[reach + sign * (i - reach)];
        for (Index x = 0; x < image.width; ++x) sums[x] += weight * source[x];
      }
    }
    std::ranges::copy(sums, out.begin() + line * image.width);
  });
}

}  // namespace

void convolve(HostTask& task) {
  with_precision(task, [&]<class T>(T) { convolve_planes<T>(task); });
}

}  // namespace lockstep::cpu
