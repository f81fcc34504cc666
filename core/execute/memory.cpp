#include "core/execute/memory.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/base/system.hpp"

namespace lockstep::execute {

namespace {

InputSpecs specs_within(const Slab& slab) {
  InputSpecs specs;
  for (const auto& [port, spec] : slab.wholes) specs[port] = crop(spec, slab.inputs.at(port));
  return specs;
}

/// The bytes, in float32, of that many copies of a solver's moving state and of its fixed state.
Index state_bytes(const Solver& solver, const Slab& slab, Index moving, Index fixed) {
  const std::vector<ArraySpec> state = solver.state(specs_within(slab), slab.parameters);
  Index bytes = 0;
  for (std::size_t i = 0; i < state.size(); ++i)
    bytes += state[i].as(in_precision(state[i].dtype, DType::float32)).bytes() *
             (i < solver.moving.size() ? moving : fixed);
  return bytes;
}

/// What a GPU takes for a step beside its inputs and outputs, which are `touched` bytes.
Index gpu_scratch(const Step& step, const Slab& slab, Index touched) {
  const std::optional<Solver>& solver = step.declaration->solver;
  if (!solver) return touched;
  // A solver holds its state, the next one, and what a step works in. A margin can make that state
  // far larger than the output.
  return std::max(5 * touched, 2 * touched + state_bytes(*solver, slab, 2, 1));
}

/// What the CPU takes for a step beside its inputs and outputs, which are `touched` bytes.
Index cpu_scratch(const Job& job, const SlabStep& slab_step, Index touched) {
  const Step& step = job.plan.steps[slab_step.step];
  const StageDeclaration& stage = *step.declaration;
  const InputSpecs specs = specs_within(slab_step.slab);
  const Derivation derived = stage.derive(specs, slab_step.slab.parameters);
  const auto [shared, per_thread, most_threads] = derived.scratch;
  Index bytes = shared + per_thread * std::min(most_threads, thread_count());
  // A step holds the moving state twice, as it was and as it becomes, and works on copies of both.
  if (stage.solver) bytes += state_bytes(*stage.solver, slab_step.slab, 4, 2);
  const bool in_float64 = job.precision_of(step) != Precision::float32;
  const DType given = specs.at("input").dtype;
  if (is_wide_integer(given) && derived.integers != Integers::rounded)
    return 2 * bytes + 6 * touched;
  return bytes * (in_float64 ? 2 : 1) + touched;
}

/// The bytes of the host that a job takes beside its slabs: to unpack its inputs and, if it is
/// `checked`, for the reference to redo a part of its largest stage.
Index overhead_of(const Job& job, bool checked) {
  constexpr Index reference_copies =
      6;  // The reference holds a part in float64, with its nudged runs and its limits.
  const Plan& plan = job.plan;
  Index unpacking = 0;
  for (const std::string& key : plan.used_sources())
    unpacking = std::max(unpacking, plan.sources.at(key).buffer);
  Index reference = 0;
  for (std::size_t index = 0; checked && index < plan.steps.size(); ++index) {
    const std::string& key = plan.steps[index].outputs.front();
    const auto part_need = [&](const Box& box) {
      return estimate_memory(job, job.trace(key, box,
                                            [&](const SlabStep& slab_step, const SlabPlan&) {
                                              return slab_step.step == index;
                                            }))
          .on_cpu;
    };
    const Box whole = whole_box(plan.specs.at(key));
    Index least = part_need(whole);
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      Box part = whole;
      part[axis] = {whole[axis].to / 2, whole[axis].to / 2 + 1};
      least = std::min(least, part_need(part));
    }
    reference = std::max(reference, reference_copies * least);
  }
  return unpacking + reference;
}

}  // namespace

MemoryEstimate estimate_memory(const Job& job, const SlabPlan& slab_plan) {
  const Plan& plan = job.plan;
  const auto bytes = [&](const std::string& key, const Box& box, std::optional<DType> type = {}) {
    Index count = size_of(type.value_or(plan.specs.at(key).dtype));
    for (const Range& range : box) count *= range.size();
    return count;
  };
  std::map<std::string, Box> held = slab_plan.reads;
  const auto all_held = [&] {
    Index sum = 0;
    for (const auto& [key, box] : held) sum += bytes(key, box);
    return sum;
  };
  MemoryEstimate need{all_held() + bytes(slab_plan.key, slab_plan.box), all_held(), all_held(),
                      all_held()};
  for (std::size_t i = 0; i < slab_plan.steps.size(); ++i) {
    const Step& step = plan.steps[slab_plan.steps[i].step];
    const Slab& slab = slab_plan.steps[i].slab;
    Index copies = 0;
    Index touched = 0;
    for (const auto& [port, key] : step.inputs) {
      const Box& part = slab.inputs.at(port);
      const DType type = job.working_type(step, port);
      if (part != held.at(key)) copies += bytes(key, part);
      if (type != plan.specs.at(key).dtype) copies += bytes(key, part, type);
      touched += bytes(key, part, type);
    }
    for (const std::string& key : step.outputs) {
      held[key] = key == step.outputs.front() ? slab.made : whole_box(plan.specs.at(key));
      touched += bytes(key, held[key]);
      if (key != slab_plan.key && std::ranges::count(plan.targets, key) > 0)
        need.moved += bytes(key, held[key]);
    }
    need.arrays = std::max(need.arrays, all_held());
    need.working = std::max(need.working, all_held() + copies + gpu_scratch(step, slab, touched));
    need.on_cpu =
        std::max(need.on_cpu, all_held() + copies + cpu_scratch(job, slab_plan.steps[i], touched));
    std::erase_if(held, [&](const auto& entry) {
      return !slab_plan.needs(plan, i, entry.first) &&
             std::ranges::count(plan.targets, entry.first) == 0;
    });
  }
  return need;
}

bool MemoryLimit::spills(Index array_bytes) const {
  std::error_code error;
  const auto room = std::filesystem::space(
      scratch.empty() ? std::filesystem::temp_directory_path(error) : scratch, error);
  return strict || (!error && std::cmp_greater(room.available / 2, array_bytes));
}

MemoryLimit memory_limit(std::optional<Index> given, Index processes) {
  return {given.value_or(free_memory() / 5 * 4 / processes), given.has_value()};
}

Index device_bytes(const BackendInfo& backend) {
  const auto memory = backend.environment.find("memory");
  if (memory == backend.environment.end()) return 0;
  return (parse_integer(split(memory->second, ' ').front()).value_or(0) << 20) / 8 * 7;
}

Index Budget::host_bytes(const MemoryEstimate& need, bool overlapped) const {
  const Index waiting = overlapped ? need.moved : 0;
  return waiting + copies * std::max(on_host ? need.on_cpu : 0, need.moved);
}

bool Budget::holds(const MemoryEstimate& need, bool overlapped) const {
  return host_bytes(need, overlapped) <= host && need.working <= device.value_or(need.working);
}

Index Budget::room_for_parts() const { return std::min(host / 2, device.value_or(host)); }

Budget less_overhead(Budget budget, const Job& job, bool checked, bool strict) {
  constexpr Index allowance = 150'000'000;
  const Index beyond = overhead_of(job, checked) - allowance;
  if (beyond <= 0 || (!strict && beyond >= budget.host / 2)) return budget;
  if (beyond >= budget.host) {
    throw OutOfMemory(fmt::format(
        "{} needs about {} of host memory, and a worker has {}; --memory allows more",
        overhead_of(job, false) > allowance ? "unpacking an input's chunks or images"
                                            : "checking a part of the largest stage",
        format_bytes(static_cast<double>(beyond)), format_bytes(static_cast<double>(budget.host))));
  }
  budget.host -= beyond;
  return budget;
}

}  // namespace lockstep::execute
