#include "core/stages/images/by_frame.hpp"

#include "core/base/stopwatch.hpp"
#include "gpu/stage/task.hpp"
#include "gpu/stages/images/by_frame.hpp"

namespace lockstep::gpu {

std::optional<CallResult> run_by_frame(Backend& backend, const Call& call, const Handles& inputs,
                                       const Monitor& monitor) {
  InputSpecs specs;
  for (const auto& [port, handle] : inputs) specs.emplace(port, handle->spec);
  images::FrameCalls frames(call, specs);
  if (frames.count == 0) return std::nullopt;
  const Stopwatch stopwatch;
  const Array numbers =
      frames.parameter.empty() ? Array() : backend.get(inputs.at(frames.parameter + "_by_frame"));
  const auto output =
      std::make_shared<DeviceArray>(call.outputs[0], allocate(call.outputs[0].bytes()));
  const Index in_bytes = frames.input.bytes();
  const Index out_bytes = frames.call.outputs[0].bytes();
  // Kernels take their arrays to be aligned, which a frame within a stack need not be.
  const auto input = std::make_shared<DeviceArray>(frames.input, allocate(in_bytes));
  CallResult all{{}, {output}};
  for (Index frame = 0; frame < frames.count; ++frame) {
    if (!frames.parameter.empty())
      frames.call.parameters.values[frames.parameter] = numbers.at(frame);
    copy_on_device(
        input->memory.get(),
        static_cast<const std::byte*>(memory_of(inputs.at("input")).get()) + frame * in_bytes,
        in_bytes);
    const CallResult own =
        backend.run(frames.call, {{"input", input}},
                    monitor.part(static_cast<double>(frame), static_cast<double>(frames.count)));
    copy_on_device(static_cast<std::byte*>(output->memory.get()) + frame * out_bytes,
                   memory_of(own.outputs[0]).get(), out_bytes);
    if (all.faults.empty()) all.faults = own.faults;
  }
  synchronize();
  all.seconds = stopwatch.seconds();
  return all;
}

}  // namespace lockstep::gpu
