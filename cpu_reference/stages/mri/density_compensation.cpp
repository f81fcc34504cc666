#include "cpu_reference/operators/nufft.hpp"
#include "cpu_reference/operators/spreading.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void density_compensation(HostTask& task) {
  const mri::Sampling sampling = mri::own_sampling(task.input().spec(), task.parameters());
  const Volumes grid = mri::doubled(sampling.images).times(1);
  const Vector<double> points = coordinates_of(task.input());
  const Index samples = sampling.samples;
  const Index iterations = task.parameters().integer("iterations");
  with_precision(task, [&]<class T>(T) {
    Vector<T> weights(sampling.values(), 1);
    Vector<T> density(samples);
    for (Index frame = 0; frame < sampling.frames.count; ++frame) {
      const std::span all(points);
      const operators::Spreading<T> spreading(
          all.subspan(frame * samples * grid.dimensions, samples * grid.dimensions), grid);
      T* own = &weights[frame * samples];
      for (Index iteration = 0; iteration < iterations; ++iteration) {
        task.monitor.report(static_cast<double>(frame * iterations + iteration) /
                            static_cast<double>(sampling.frames.count * iterations));
        Vector<T> cells = zeros<T>(grid.size());
        spreading.spread(own, 1, cells.data(), {task.monitor.stop});
        spreading.interpolate(cells.data(), 1, density.data(), {task.monitor.stop});
        each(samples, [&](Index i) { own[i] /= density[i]; });
      }
    }
    const Wide<T> kernel_sum = 1 / operators::gridding_gains<Wide<T>>(1, 1)[0];
    const auto area = static_cast<T>(std::pow(kernel_sum, 2 * grid.dimensions) /
                                     static_cast<Wide<T>>(grid.size()));
    for (T& weight : weights) weight *= area;
    store(task, "output", weights);
  });
}

}  // namespace lockstep::cpu
