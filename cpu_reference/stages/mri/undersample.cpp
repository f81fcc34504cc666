#include <cstring>

#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void undersample(HostTask& task) {
  const ArraySpec& spec = task.outputs[0].spec();
  const std::vector<std::uint8_t> kept = mri::kept_lines(spec, task.parameters());
  copy_elements(convert(task.input(), spec.dtype), task.outputs[0]);
  const Index lines = spec.extent(-2);
  const Index rows = spec.size() / spec.extent(-1);
  const Index rows_per_frame = rows / (std::ssize(kept) / lines);
  const Index bytes = spec.bytes() / rows;
  parallel_for(rows, task.monitor, [&](Index row) {
    if (kept[row / rows_per_frame * lines + row % lines] == 0)
      std::memset(&task.outputs[0].memory().bytes()[row * bytes], 0, bytes);
  });
}

}  // namespace lockstep::cpu
