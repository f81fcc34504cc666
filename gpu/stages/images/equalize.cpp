#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/pointwise.hpp"
#include "gpu/stages/images/value_range.hpp"

namespace lockstep::gpu {

void equalize(Task& task) {
  const auto found = histogram_of_range(task);
  std::vector<double> levels(found.second.size());
  for (std::size_t bin = 1; bin < levels.size(); ++bin)
    levels[bin] = levels[bin - 1] + static_cast<double>(found.second[bin]);
  for (const double total = levels.back(); double& level : levels) level = quotient(level, total);
  const DeviceBuffer table(levels);
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::look_up(task.input<T>(), task.output<T>(), task.spec().size(), found.first,
                          table.data());
  });
}

}  // namespace lockstep::gpu
