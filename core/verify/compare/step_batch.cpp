#include "core/verify/compare/step_batch.hpp"

#include <algorithm>

#include "core/stages/catalog.hpp"

namespace lockstep {

std::vector<Array> StepBatch::outputs_of(Index step) const {
  std::vector<Array> layers(outputs.size());
  std::ranges::transform(outputs, layers.begin(),
                         [&](const Array& stack) { return layer_of(stack, step); });
  return layers;
}

std::optional<StepBatch> take_steps(const StageDeclaration& solver, const Arrays& values,
                                    SolverDriver driver, Side& side, const Monitor& monitor) {
  constexpr Index most_bytes = Index{1} << 22;
  constexpr Index most_steps = 256;
  const Declared steps = share_stage(phase_of(solver, Phase::steps).name);
  if (driver.phase() != Phase::step || driver.iteration() <= single_steps ||
      std::ranges::count(side.info().stages, steps->name) == 0)
    return std::nullopt;
  const std::span<const Port> moving = std::span(steps->outputs).first(steps->outputs.size() - 1);
  Index bytes = 1;
  for (const Port& port : moving) bytes += values.at(port.name).spec().bytes();
  StepBatch batch{.work = {steps, values, driver.parameters()}, .first = driver.iteration()};
  // No more are taken than were so far, as those after convergence are wasted.
  const Index count = std::min({most_steps, most_bytes / bytes, batch.first,
                                batch.work.parameters.integer("iterations") + 1 - batch.first});
  if (count < 4) return std::nullopt;
  batch.work.parameters.values["count"] = count;
  try {
    const HostResult result = side.run(batch.work, Checks::for_run(0), monitor);
    batch.outputs = result.outputs;
    batch.sound = result.faults.empty();
    for (Arrays unused; batch.count < count && driver.phase() == Phase::step; ++batch.count)
      driver.advance(unused, batch.outputs_of(batch.count),
                     [](const Array& scalar) { return scalar.at(0); });
  } catch (const Error&) {  // Single steps will show which one it was.
    batch.sound = false;
    batch.count = count;
    return batch;
  }
  batch.work.parameters.values["count"] = batch.count;
  for (Array& output : batch.outputs) output = first_layers(output, batch.count);
  for (std::size_t i = 0; i < moving.size(); ++i) {
    std::vector<Array> states{values.at(moving[i].name)};
    for (Index step = 0; step + 1 < batch.count; ++step)
      states.push_back(layer_of(batch.outputs[i], step));
    batch.work.inputs[moving[i].name] = stacked(states);
  }
  return batch;
}

}  // namespace lockstep
