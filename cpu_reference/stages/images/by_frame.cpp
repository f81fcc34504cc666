#include "cpu_reference/stages/images/by_frame.hpp"

#include "core/stages/images/by_frame.hpp"

namespace lockstep::cpu {

void run_by_frame(HostTask& task, const std::function<void(HostTask&)>& stage) {
  images::FrameCalls frames(task.call, specs_of(task.inputs));
  if (frames.count == 0) return stage(task);
  for (Index frame = 0; frame < frames.count; ++frame) {
    const auto part = [&](const ArraySpec& spec, const Array& whole) {
      return Array(spec, whole.memory().slice(frame * spec.bytes(), spec.bytes()));
    };
    if (!frames.parameter.empty())
      frames.call.parameters.values[frames.parameter] =
          task.inputs.at(frames.parameter + "_by_frame").at(frame);
    const Monitor monitor =
        task.monitor.part(static_cast<double>(frame), static_cast<double>(frames.count));
    HostTask own{frames.call,
                 monitor,
                 {{"input", part(frames.input, task.input())}},
                 {part(frames.call.outputs[0], task.outputs[0])}};
    stage(own);
  }
}

}  // namespace lockstep::cpu
