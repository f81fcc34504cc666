#include "core/stages/ct/find_beam_decay.hpp"

#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void find_beam_decay(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const Index views = scan.extent(0);
  const Shape rows = ct::sampled_rows(scan.extent(1));
  const std::vector<ct::Strip> strips = ct::decay_strips(scan.extent(2));
  Numbers means(rows.size() * strips.size() * views);
  with_real_type(scan.dtype, [&]<class T>(T) {
    parallel_for(std::ssize(means) / views, task.monitor, [&](Index item) {
      const ct::Strip& strip = strips[item % strips.size()];
      for (Index view = 0; view < views; ++view) {
        const T* line =
            &task.input()
                 .values<T>()[view * scan.stride(0) + rows[item / strips.size()] * scan.extent(2)];
        double sum = 0;
        for (Index i = 0; i < strip.count; ++i)
          sum += finite_or_zero(line[strip.first + i * strip.step]);
        means[item * views + view] = sum / static_cast<double>(strip.count);
      }
    });
  });
  store(task, "output", ct::decay_levels(means, views, scan.extent(2)));
}

}  // namespace lockstep::cpu
