#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void combine_maps(HostTask& task) {
  const ArraySpec& spec = task.input().spec();
  const auto axis = spec.find_axis("map");
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    const auto images = load<std::complex<T>>(task, "input");
    if (!axis) return store(task, "output", images);
    const Index voxels = spec.stride(*axis);
    const Index sets = spec.extent(*axis);
    store(task, "output", tabulate(spec.size() / sets, [&](Index i) {
            const std::complex<T>* first = &images[i / voxels * sets * voxels + i % voxels];
            Wide<T> squares = 0;
            for (Index set = 0; set < sets; ++set) squares += squared(first[set * voxels]);
            if (squared(*first) == 0) return std::complex(static_cast<T>(std::sqrt(squares)));
            return std::complex<T>(std::complex<Wide<T>>(*first) *
                                   std::sqrt(squares / squared(*first)));
          }));
  });
}

}  // namespace lockstep::cpu
