#include "gpu/stages/ct/flat_field.hpp"

#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void flat_field(Task& task) {
  if (ct::is_normalized(task.spec(), task.parameters())) {
    for (const char* counter : {"dead_pixels", "not_finite"}) task.count(counter, 0);
    return copy_input(task);
  }
  const Index pixels = task.spec().extent(-2) * task.spec().extent(-1);
  const auto correct = [&]<class T>(T) {
    const auto frames = [&](const std::string& name) {
      if (!task.has(name)) return FrameStack<T>{};
      return FrameStack<T>{task.input<T>(name), task.spec(name).size() / pixels,
                           task.parameters().choice("average") == "robust"};
    };
    if (const auto runs = ct::flat_runs(task.spec("flats")); runs.size() > 1) {
      const DeviceBuffer places(ct::places_among_flats(task.spec(), task.spec("flats")));
      return correct_between_flats(frames("input"), frames("flats"), frames("darks"),
                                   {runs, places.data(), pixels}, task.output<float>(),
                                   task.tally("dead_pixels"), task.tally("not_finite"));
    }
    correct_frames(frames("input"), frames("flats"), frames("darks"), pixels, task.output<float>(),
                   task.tally("dead_pixels"), task.tally("not_finite"));
  };
  // Most detectors give 16 bits, which are read as they are to save a pass.
  const auto sixteen_bits = [&](const std::string& name) {
    return !task.has(name) || task.spec(name).dtype == DType::uint16;
  };
  if (sixteen_bits("input") && sixteen_bits("flats") && sixteen_bits("darks")) {
    correct(std::uint16_t{});
  } else {
    correct(0.0F);
  }
}

}  // namespace lockstep::gpu
