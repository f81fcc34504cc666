#include <algorithm>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {

void select_objects(HostTask& task) {
  const Parameters& given = task.parameters();
  const Volumes shape = images::volumes_of(task.input().spec(), given);
  const auto labels = task.input().values<std::int32_t>();
  const Index most = given.has("max_size") ? given.integer("max_size") : shape.size();
  const bool drop = given.choice("border") == "drop";
  std::vector<std::int32_t> numbers(std::max(0, std::ranges::max(labels)) + std::size_t{1});
  std::vector<bool> cut(numbers.size());
  for (Index i = 0; i < shape.size(); ++i) {
    if (i % 65536 == 0)
      task.monitor.report(static_cast<double>(i) / static_cast<double>(shape.size()));
    if (labels[i] < 1) continue;
    ++numbers[labels[i]];
    if (drop && is_on_border(shape, voxel_at(shape, i))) cut[labels[i]] = true;
  }
  std::int32_t count = 0;
  for (std::size_t label = 0; label < numbers.size(); ++label)
    numbers[label] =
        numbers[label] >= given.integer("min_size") && numbers[label] <= most && !cut[label]
            ? ++count
            : 0;
  std::ranges::transform(labels, task.outputs[0].writable<std::int32_t>().begin(),
                         [&](std::int32_t label) { return numbers[std::max(0, label)]; });
  task.outputs[1].writable<std::int64_t>()[0] = count;
}

}  // namespace lockstep::cpu
