#include <algorithm>
#include <mutex>

#include "core/array/chunks.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void histogram(HostTask& task) {
  const auto out = task.outputs[0].writable<std::int64_t>();
  const Index bins = std::ssize(out);
  const double low = task.parameters().real("low");
  const double high = task.parameters().real("high");
  const double scale = static_cast<double>(bins) / (high - low);
  std::ranges::fill(out, 0);
  std::mutex adding;
  const Index grain = std::max(Index{1} << 20, 4 * bins);
  parallel_ranges(task.input().size(), grain, task.monitor, [&](Range run) {
    std::vector<Index> counts(bins);
    for (Index first = run.from; first < run.to; first += Chunk::capacity) {
      const Range part{first, std::min(run.to, first + Chunk::capacity)};
      const Chunk values(task.input(), part);
      for (Index i = 0; i < part.size(); ++i) {
        if (!(values[i] >= low && values[i] <= high)) continue;
        ++counts[std::min(static_cast<Index>((values[i] - low) * scale), bins - 1)];
      }
    }
    const std::scoped_lock lock(adding);
    std::ranges::transform(out, counts, out.begin(), std::plus());
  });
}

}  // namespace lockstep::cpu
