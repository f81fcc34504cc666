#include "cpu_reference/border.hpp"
#include "cpu_reference/filters/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void blur(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index height = task.input().spec().extent(-2);
  const Index width = task.input().spec().extent(-1);
  const Border border = filters::border_named(task.parameters().choice("border"));
  const double sigma = task.parameters().real("sigma");
  const auto radius = static_cast<Index>(std::floor(4 * sigma + 0.5));
  const std::vector<T> taps = gaussian_taps<T>(sigma, radius);

  parallel_for(std::ssize(in) / width, task.monitor, [&](Index line) {
    const Index y = line % height;
    std::vector<T> down(width);
    for (Index n = -radius; n <= radius; ++n) {
      const Index row = source_index(y + n, height, border);
      if (row < 0) continue;
      const auto source = in.subspan((line - y + row) * width, width);
      for (Index x = 0; x < width; ++x) down[x] += taps[n + radius] * source[x];
    }
    std::vector<T> extended(width + 2 * radius);
    for (Index i = 0; i < std::ssize(extended); ++i) {
      const Index x = source_index(i - radius, width, border);
      extended[i] = x < 0 ? 0 : down[x];
    }
    std::vector<T> across(width);
    for (Index n = 0; n <= 2 * radius; ++n) {
      for (Index x = 0; x < width; ++x) across[x] += taps[n] * extended[x + n];
    }
    std::ranges::copy(across, out.begin() + line * width);
  });
}

}  // namespace

void gaussian(HostTask& task) {
  with_precision(task, [&]<class T>(T) { blur<T>(task); });
}

}  // namespace lockstep::cpu
