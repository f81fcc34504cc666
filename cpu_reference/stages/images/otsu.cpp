#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void otsu(HostTask& task) {
  const FiniteHistogram histogram(task);
  const Index bins = std::ssize(histogram.counts);
  Index count = 0;
  Index moment = 0;
  for (Index bin = 0; bin < bins; ++bin) {
    count += histogram.counts[bin];
    moment += bin * histogram.counts[bin];
  }
  Index edge = 0;
  double best = 0;
  for (Index bin = 0, below = 0, moment_below = 0; bin < bins; ++bin) {
    below += histogram.counts[bin];
    moment_below += bin * histogram.counts[bin];
    if (below == 0 || below == count) continue;
    const auto n0 = static_cast<double>(below);
    const auto n1 = static_cast<double>(count - below);
    const double gap =
        static_cast<double>(moment_below) / n0 - static_cast<double>(moment - moment_below) / n1;
    if (n0 * n1 * (gap * gap) <= best) continue;
    best = n0 * n1 * (gap * gap);
    edge = bin + 1;
  }
  edge = images::edge_above_noise(histogram.counts, edge, task.parameters().real("noise_floor"));
  store_number(task, "level",
               edge == 0 || edge == bins
                   ? histogram.high
                   : histogram.low + static_cast<double>(edge) / histogram.scale);
}

}  // namespace lockstep::cpu
