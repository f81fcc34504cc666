#include "core/verify/baseline/phases.hpp"

#include <algorithm>
#include <set>

#include "core/verify/compare/solver_trial.hpp"

namespace lockstep::baseline {

void record_phases(const Step& solver, const StageCase& whole, Index iterations, Side& side,
                   const Monitor& monitor, const Keeper& keep) {
  const std::set<Index> sampled{0, 1, (iterations + 1) / 2, iterations};
  const auto keep_if_sampled = [&](Index iteration,
                                   const std::function<std::vector<Array>()>& outputs) {
    if (!sampled.contains(iteration) && !sampled.contains(iteration + 1)) return;
    const Names keys =
        phase_step(solver, iteration == 0 ? Phase::start : Phase::step, iteration).outputs;
    const std::vector<Array> arrays = outputs();
    for (std::size_t i = 0; i < arrays.size(); ++i)
      keep(keys[i], source_of(arrays[i]), {monitor.stop});
  };
  const auto take_one = [&](const Step& /*phase*/, const StageCase& work,
                            const SolverDriver& driver) {
    if (driver.phase() == Phase::finish) return std::vector<Array>();
    const Monitor alive{monitor.stop, [&](double) { monitor.report(driver.fraction()); }};
    std::vector<Array> outputs = side.run(work, std::nullopt, alive).outputs;
    keep_if_sampled(driver.iteration(), [&] { return outputs; });
    return outputs;
  };
  const auto take_many = [&](const StepBatch& batch) {
    monitor.report(static_cast<double>(batch.first) / static_cast<double>(iterations + 1));
    for (Index step = 0; step < batch.count; ++step)
      keep_if_sampled(batch.first + step, [&] { return batch.outputs_of(step); });
    return true;
  };
  walk_phases(solver, whole, take_one, {side, {monitor.stop}, take_many});
}

std::vector<ArraySpec> recorded_state(const Step& step, const Plan& plan) {
  const std::optional<Solver>& solver = step.declaration->solver;
  if (!solver) return {};
  InputSpecs specs;
  for (const auto& [port, key] : step.inputs) specs[port] = plan.specs.at(key);
  std::vector<ArraySpec> state =
      make_call(phase_of(*step.declaration, Phase::start), specs, step.parameters,
                working_precision(*step.declaration, specs.at("input"), Precision::float32))
          .outputs;
  constexpr std::size_t further_states = 5;
  for (std::size_t i = 0; i < further_states * solver->moving.size(); ++i)
    state.push_back(state[i % solver->moving.size()]);
  return state;
}

std::vector<Step> recorded_phases(const Unpacked& baseline, const Step& step) {
  if (!step.declaration->solver) return {};
  const Index iterations = iterations_in(baseline.record.outputs.at(step.outputs.back()).read({}));
  std::vector<Step> phases{phase_step(step, Phase::start, 0)};
  for (const Index iteration : std::set<Index>{1, (iterations + 1) / 2, iterations})
    phases.push_back(phase_step(step, Phase::step, iteration));
  phases.push_back(phase_step(step, Phase::finish, iterations));
  const auto held = std::bind_front(&Unpacked::holds, &baseline);
  std::erase_if(phases, [&](const Step& phase) {
    return !std::ranges::all_of(phase.needs(), held) || !std::ranges::all_of(phase.outputs, held);
  });
  return phases;
}

}  // namespace lockstep::baseline
