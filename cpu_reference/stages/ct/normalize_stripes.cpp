#include "cpu_reference/border.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/gaussian.hpp"

namespace lockstep::cpu {

void normalize_stripes(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const Index columns = scan.extent(2);
  const double sigma = task.parameters().real("sigma");
  const Index radius = std::lround(4 * sigma);
  with_precision(task, [&]<class T>(T) {
    const auto in = task.input().values<Stored<T>>();
    const auto out = task.outputs[0].writable<Stored<T>>();
    const auto taps = gaussian_taps<Wide<T>>(sigma, radius);
    parallel_for(scan.extent(1), task.monitor, [&](Index row) {
      std::vector<Wide<T>> means(columns);
      for (Index line = row * columns; line < scan.size(); line += scan.stride(0)) {
        for (Index c = 0; c < columns; ++c) means[c] += finite_or_zero<Wide<T>>(in[line + c]);
      }
      std::vector<Wide<T>> stripes = means;
      for (Index c = 0; c < columns; ++c) {
        for (Index n = -radius; n <= radius; ++n)
          stripes[c] -= taps[n + radius] * means[source_index(c + n, columns, Border::reflect)];
        stripes[c] /= static_cast<Wide<T>>(scan.extent(0));
      }
      for (Index line = row * columns; line < scan.size(); line += scan.stride(0)) {
        for (Index c = 0; c < columns; ++c)
          out[line + c] = static_cast<Stored<T>>(finite_or_zero(in[line + c]) - stripes[c]);
      }
    });
  });
}

}  // namespace lockstep::cpu
