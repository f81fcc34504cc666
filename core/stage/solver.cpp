#include "core/stage/solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/stopwatch.hpp"

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 4> phase_endings{".start", ".step", ".finish", ".steps"};

/// A residual this large means divergence, since residuals are relative and start at about 1.
constexpr double diverged_residual = 1e6;

const Solver& solver_of(const StageDeclaration& stage) {
  if (!stage.solver) throw std::logic_error(stage.name + " is no solver");
  return *stage.solver;
}

std::vector<Port> state_ports(const Solver& solver) {
  std::vector<Port> ports = solver.moving;
  ports.insert(ports.end(), solver.fixed.begin(), solver.fixed.end());
  return ports;
}

Derivation derive_phase(const StageDeclaration& stage, Phase phase, const InputSpecs& inputs,
                        const Parameters& parameters) {
  const Solver& solver = solver_of(stage);
  Derivation whole = stage.derive(inputs, parameters);
  std::vector<ArraySpec> state = solver.state(inputs, parameters);
  for (std::size_t i = 0; phase != Phase::start && i < state.size(); ++i) {
    const std::size_t moving = solver.moving.size();
    const std::string& name = (i < moving ? solver.moving[i] : solver.fixed[i - moving]).name;
    const ArraySpec& given = inputs.at(name);
    if (given.shape() == state[i].shape() && is_complex(given.dtype) == is_complex(state[i].dtype))
      continue;
    throw InputError(
        fmt::format("its {} must be {}, not {}", name, describe(state[i]), describe(given)));
  }
  if (phase == Phase::finish) {
    whole.outputs.pop_back();
    return {.outputs = whole.outputs, .mixed_axes = whole.mixed_axes};
  }
  if (phase == Phase::step) {
    state.resize(solver.moving.size());
    state.emplace_back();
  }
  for (int& axis : whole.mixed_axes) axis += state[0].rank() - whole.outputs[0].rank();
  std::erase_if(whole.mixed_axes, [](int axis) { return axis < 0; });
  return {.outputs = state, .mixed_axes = whole.mixed_axes};
}

constexpr const char* steps_axis = "step of a batch";

ArraySpec stack_of(ArraySpec spec, Index count) {
  spec.axes.insert(spec.axes.begin(), {steps_axis, count});
  return spec;
}

/// Whether the inputs of KIND.steps hold a state for each step.
bool are_stacked(const StageDeclaration& stage, const InputSpecs& inputs) {
  const ArraySpec& first = inputs.at(solver_of(stage).moving.front().name);
  return first.rank() > 0 && first.axes.front().name == steps_axis;
}

Derivation derive_steps(const StageDeclaration& stage, InputSpecs inputs,
                        const Parameters& parameters) {
  const Index count = parameters.integer("count");
  const bool stacks = are_stacked(stage, inputs);
  for (const Port& port : solver_of(stage).moving) {
    std::vector<Axis>& axes = inputs.at(port.name).axes;
    if (!stacks) continue;
    if (axes.empty() || axes.front().size != count)
      throw InputError(fmt::format("its {} must be a stack of {}", port.name, count));
    axes.erase(axes.begin());
  }
  Derivation derived = derive_phase(stage, Phase::step, inputs, parameters);
  for (ArraySpec& output : derived.outputs) output = stack_of(output, count);
  for (int& axis : derived.mixed_axes) ++axis;
  return derived;
}

Call call_of_phase(const Call& whole, const StageDeclaration& phase, const Parameters& parameters,
                   const Handles& values) {
  InputSpecs specs;
  for (const auto& [port, handle] : values) specs.emplace(port, handle->spec);
  Call part = make_call(phase, specs, parameters, whole.precision);
  part.checks = whole.checks;
  // Wide guards cost a small step many times its own work.
  if (part.checks && parameters.integer("iteration") > single_steps)
    part.checks->host_guard_bytes = 1024;
  return part;
}

/// Keeps a device busy while the host prepares a step, and waits for a residual.
class StepPipeline {
 public:
  StepPipeline(Backend& backend, const Call& whole, const StepQueue& queue, const Monitor& monitor)
      : backend_(backend), whole_(whole), queue_(queue), monitor_(monitor) {}

  QueuedStep take(const SolverDriver& driver, const Handles& values) {
    // A long step must be waited for in parts, since its silence would be taken for a hang.
    const bool quick = std::exchange(since_last_, {}).seconds() < quick_seconds;
    std::optional<QueuedStep> step = std::exchange(ahead_, std::nullopt);
    Parameters parameters = driver.parameters();
    const auto call_on = [&](const Handles& state) {
      return call_of_phase(whole_, driver.stage(), parameters, state);
    };
    if (driver.phase() != Phase::step) return {backend_.run(call_on(values), values, monitor_), {}};
    const bool queues = queue_ && !whole_.checks && quick && driver.iteration() > 1;
    if (!step)
      step = queues ? queue_(call_on(values), values, monitor_) : run(call_on(values), values);
    if (!queues || driver.iteration() == parameters.integer("iterations")) return *step;
    Handles next = values;
    Index bytes = 0;
    for (std::size_t i = 0; i + 1 < step->result.outputs.size(); ++i)
      bytes += (next[driver.stage().outputs[i].name] = step->result.outputs[i])->spec.bytes();
    parameters.values["iteration"] = driver.iteration() + 1;
    try {
      if (bytes <= small_state) ahead_ = queue_(call_on(next), next, monitor_);
    } catch (const Error&) {
      ahead_.reset();  // It fails again if that step is needed.
    }
    return *step;
  }

 private:
  static constexpr double quick_seconds = 0.01;
  static constexpr Index small_state = Index{1} << 26;

  QueuedStep run(const Call& call, const Handles& values) {
    const CallResult result = backend_.run(call, values, monitor_);
    return {result, [this, scalar = result.outputs.back()] { return backend_.get(scalar).at(0); }};
  }

  Backend& backend_;
  const Call& whole_;
  const StepQueue& queue_;
  const Monitor& monitor_;
  Stopwatch since_last_;
  std::optional<QueuedStep> ahead_;
};

CallResult run_steps(Backend& backend, const Call& call, Handles values, const Monitor& monitor) {
  const StageDeclaration& solver = *call.stage->steps_of;
  const std::vector<Port>& moving = solver_of(solver).moving;
  InputSpecs specs;
  for (const auto& [port, handle] : values) specs.emplace(port, handle->spec);
  Arrays given;
  for (const Port& port : are_stacked(solver, specs) ? moving : std::vector<Port>())
    given.emplace(port.name, backend.get(values.at(port.name)));
  CallResult all;
  std::vector<std::vector<Array>> layers(call.outputs.size());
  Parameters parameters = call.parameters;
  const Index count = parameters.integer("count");
  for (Index step = 0; step < count; ++step) {
    for (const auto& [port, stack] : given) values[port] = backend.put(layer_of(stack, step));
    parameters.values["iteration"] = call.parameters.integer("iteration") + step;
    const CallResult result =
        backend.run(call_of_phase(call, phase_of(solver, Phase::step), parameters, values), values,
                    monitor.part(static_cast<double>(step), static_cast<double>(count)));
    if (all.faults.empty()) all.faults = result.faults;
    for (std::size_t i = 0; i < layers.size(); ++i)
      layers[i].push_back(backend.get(result.outputs[i]));
    for (std::size_t i = 0; i < moving.size(); ++i) values[moving[i].name] = result.outputs[i];
  }
  for (const std::vector<Array>& output : layers)
    all.outputs.push_back(backend.put(stacked(output)));
  return all;
}

StageDeclaration declare_phase(const StageDeclaration& stage, Phase phase) {
  const Solver& solver = solver_of(stage);
  StageDeclaration part = stage;
  part.name += phase_endings.at(static_cast<std::size_t>(phase));
  part.solver.reset();
  part.is_phase = true;
  part.elements = Elements::complex;
  part.parameters.push_back({.name = "iteration",
                             .type = ParameterType::integer,
                             .default_value = Index{0},
                             .least = 0,
                             .help = "The number of this step, counting from 1."});
  part.derive = [&stage, phase](const InputSpecs& inputs, const Parameters& parameters) {
    return phase == Phase::steps ? derive_steps(stage, inputs, parameters)
                                 : derive_phase(stage, phase, inputs, parameters);
  };
  if (phase == Phase::steps) {
    part.steps_of = &stage;
    part.parameters.push_back({.name = "count",
                               .type = ParameterType::integer,
                               .default_value = Index{1},
                               .least = 1,
                               .help = "The number of steps."});
  }
  if (phase == Phase::start) {
    part.outputs = state_ports(solver);
    return part;
  }
  for (const Port& port : state_ports(solver)) part.inputs.push_back(port);
  if (phase == Phase::finish) {
    part.outputs.pop_back();
  } else {
    part.outputs = solver.moving;
    part.outputs.push_back({.name = "residual", .role = Port::Role::ratio});
  }
  return part;
}

}  // namespace

Array stacked(const std::vector<Array>& arrays) {
  Array stack(stack_of(arrays.front().spec(), std::ssize(arrays)));
  for (Index i = 0; i < std::ssize(arrays); ++i) copy_elements(arrays[i], layer_of(stack, i));
  return stack;
}

Array layer_of(const Array& stack, Index layer) {
  ArraySpec spec = stack.spec();
  spec.axes.erase(spec.axes.begin());
  return {spec, stack.memory().slice(layer * spec.bytes(), spec.bytes())};
}

Array first_layers(const Array& stack, Index count) {
  ArraySpec spec = stack.spec();
  spec.axes.front().size = count;
  return {spec, stack.memory().slice(0, spec.bytes())};
}

StageDeclaration iterative(StageDeclaration stage, Solver solver) {
  stage.parameters.push_back({.name = "iterations",
                              .type = ParameterType::integer,
                              .default_value = solver.iterations,
                              .least = 1,
                              .most = 1e7,
                              .help = "The greatest number of iterations."});
  ParameterDeclaration& stop_at = stage.parameters.emplace_back(ParameterDeclaration{
      .name = "stop_at",
      .least = 0,
      .help = fmt::format(
          "The residual at which the solver stops; 0 runs every iteration. The residual is {}.",
          solver.residual)});
  if (solver.stop_at_float64 > 0) {
    stop_at.automatic =
        fmt::format("{:g}, or {:g} for float64", solver.stop_at, solver.stop_at_float64);
  } else {
    stop_at.default_value = solver.stop_at;
  }
  stage.outputs.push_back(
      {.name = "residuals",
       .help = "The residual after each iteration, with NaN for iterations that were not needed.",
       .role = Port::Role::unjudged});
  stage.counters.push_back(
      {"unconverged",
       "it has not converged: after {} iterations its residual is still above "
       "stop_at; give it more iterations, or a higher stop_at if its data is noisy"});
  stage.derive = [own = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    Derivation derived = own(inputs, parameters);
    derived.outputs.push_back({DType::float32,
                               {{"iteration", parameters.integer("iterations")}},
                               Grid{1, 1}.attributes()});
    return derived;
  };
  stage.solver = std::move(solver);
  return stage;
}

std::vector<StageDeclaration> declare_phases(const StageDeclaration& stage) {
  if (!stage.solver) return {};
  return {declare_phase(stage, Phase::start), declare_phase(stage, Phase::step),
          declare_phase(stage, Phase::finish), declare_phase(stage, Phase::steps)};
}

const StageDeclaration& phase_of(const StageDeclaration& solver, Phase phase) {
  return solver.phases.at(static_cast<std::size_t>(phase));
}

Names with_solvers(Names kinds) {
  for (const std::string& kind : Names(kinds)) {
    if (kind.ends_with(".step"))
      kinds.insert(kinds.end(), {split(kind, '.').front(), split(kind, '.').front() + ".steps"});
  }
  return kinds;
}

SolverDriver::SolverDriver(const StageDeclaration& solver, const ArraySpec& input,
                           const Parameters& parameters)
    : solver_(solver), parameters_(parameters), stop_at_(solver_of(solver).stop_at) {
  if (part_of(input.dtype) == DType::float64) stop_at_ = solver_of(solver).stop_at_float64;
  if (parameters.has("stop_at")) stop_at_ = parameters.real("stop_at");
}

Parameters SolverDriver::parameters() const {
  Parameters all = parameters_;
  all.values["iteration"] = iteration();
  return all;
}

double SolverDriver::fraction() const {
  return static_cast<double>(residuals_.size()) /
         static_cast<double>(parameters_.integer("iterations") + 1);
}

bool SolverDriver::converged() const { return stop_at_ == 0 || residuals_.back() <= stop_at_; }

void SolverDriver::take_residual(double residual) {
  const double first = residuals_.empty() ? residual : residuals_.front();
  if (!(residual < diverged_residual * (by_growth_ ? std::max(1.0, first) : 1))) {
    throw InputError(fmt::format(
        "it blew up in iteration {}, where its residual is {:.3g}; look for NaN, infinity or "
        "values beyond its type's range in its inputs",
        iteration(), residual));
  }
  residuals_.push_back(residual);
  if (std::ssize(residuals_) == parameters_.integer("iterations") || (stop_at_ > 0 && converged()))
    phase_ = Phase::finish;
}

std::string SolverDriver::status() const {
  if (residuals_.empty()) return "starting";
  return fmt::format("iteration {}, residual {:.2g}", residuals_.size(), residuals_.back());
}

Array SolverDriver::residuals(const ArraySpec& spec) const {
  return array_from(
      spec, [&](Index i) { return i < std::ssize(residuals_) ? residuals_[i] : std::nan(""); });
}

CallResult run_solver(Backend& backend, const Call& call, Handles values, const Monitor& monitor,
                      const StepQueue& queue) {
  if (call.stage->steps_of) return run_steps(backend, call, std::move(values), monitor);
  const Stopwatch stopwatch;
  SolverDriver driver(*call.stage, values.at("input")->spec, call.parameters);
  if (call.region.whole.size() > values.at("input")->spec.size()) driver.judge_by_growth();
  // Progress within a phase serves only as a sign of life; the fraction counts iterations.
  const Monitor alive{monitor.stop, [&](double) { monitor.report(driver.fraction()); }};
  StepPipeline pipeline(backend, call, queue, alive);
  std::vector<Fault> faults;
  std::string libraries;
  Counts counts;
  for (const Counter& counter : call.stage->counters) counts[counter.name] = 0;
  while (true) {
    if (monitor.on_status) monitor.on_status(driver.status());
    monitor.report(driver.fraction());
    QueuedStep taken = pipeline.take(driver, values);
    CallResult& result = taken.result;
    if (faults.empty()) faults = result.faults;
    for (const auto& [name, count] : result.counts) counts[name] += count;
    if (libraries.empty()) libraries = result.compiler;
    if (driver.phase() != Phase::finish) {
      driver.advance(values, std::move(result.outputs),
                     [&](const Handle&) { return taken.residual(); });
      continue;
    }
    result.outputs.push_back(backend.put(driver.residuals(call.outputs.back())));
    result.counts = counts;
    result.counts["unconverged"] = driver.converged() ? 0 : driver.iteration();
    result.faults = faults;
    result.compiler = libraries;
    result.seconds = stopwatch.seconds();
    return result;
  }
}

Index iterations_in(const Array& residuals) {
  return residuals.size() - count_not_finite(residuals);
}

std::string describe_residuals(const Array& residuals) {
  const Index count = iterations_in(residuals);
  return fmt::format("{}, residual {:.2g}", counted(count, "iteration"),
                     residuals.at(std::max<Index>(0, count - 1)));
}

}  // namespace lockstep
