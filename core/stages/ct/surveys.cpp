#include "core/stages/ct/surveys.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "core/stage/solver.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/iterative.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::ct {
namespace {

/// The bytes that a solver's start takes for that many rows.
Index start_room(const InputSpecs& inputs, const Parameters& parameters, Index rows) {
  ArraySpec scan = inputs.at("input");
  scan.axes[1].size = rows;
  return 24 * scan.size() + 40 * rows * solved_volume(inputs, parameters).stride(0) +
         adjoint_scratch(scan).shared;
}

/// One slab's rows, its part of the scan, and a function that fetches a part of its first state.
using SlabStart =
    std::function<void(Range, const Array&, const std::function<Array(const char*)>&)>;

void start_each_slab(const StreamedCall& stream, const Parameters& parameters,
                     const SlabStart& take) {
  const StageDeclaration& start = phase_of(stream.stage, Phase::start);
  const Split split = split_by_rows(stream.inputs, parameters).value_or(Split());
  const Index rows = stream.inputs.at("input").extent(1);
  Index thickness = 32;
  while (thickness > 1 &&
         start_room(stream.inputs, parameters, thickness) + stream.thread_scratch(thickness) >
             stream.host_room)
    thickness /= 2;
  std::atomic<std::size_t> done = 0;
  stream.share(rows, [&](const StreamWorker& worker, Range own) {
    for (Index from = own.from; from < own.to; from += thickness) {
      const Range slab{from, std::min(own.to, from + thickness)};
      Arrays arrays;
      Handles inputs;
      for (const auto& [port, spec] : stream.inputs) {
        Box box = whole_box(spec);
        if (port == "input") box[1] = slab;
        if (split.others.contains(port)) box[split.others.at(port)] = slab;
        inputs[port] = worker.backend.put(arrays[port] = stream.read(port, box));
      }
      const std::vector<Handle> state = stream.run(worker, start, inputs, parameters);
      take(slab, arrays.at("input"), [&](const char* name) {
        return worker.backend.get(state.at(find_named(start.outputs, name) - start.outputs.data()));
      });
      done += slab.size();
      if (own.from == 0) stream.report(done, rows);
    }
  });
}

/// Each row has a sum of its own, so that the total does not depend on the slabs.
void add_positive_values(const Array& part, DType type, Range rows, std::vector<double>& sums) {
  const Array typed = convert(part, type);
  std::vector<double> line(part.spec().extent(2));
  for (Index i = 0; i < part.size() / std::ssize(line); ++i) {
    typed.read(i * std::ssize(line), line);
    double sum = 0;
    for (const double value : line) sum += std::isfinite(value) && value > 0 ? value : 0;
    sums[rows.from + i % rows.size()] += sum;
  }
}

ParameterValues measure_level(StreamedCall& stream) {
  const DType type = storage_of(stream.precision);
  std::vector<double> measured(stream.inputs.at("input").extent(1));
  std::vector<double> lengths = measured;
  start_each_slab(stream, stream.parameters, [&](Range rows, const Array& scan, const auto& state) {
    add_positive_values(scan, type, rows, measured);
    add_positive_values(state("lengths"), type, rows, lengths);
  });
  const double length = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const double total = std::accumulate(measured.begin(), measured.end(), 0.0);
  return {{"level", length == 0 ? 0 : total / length}};
}

/// With a weight of 1, a slab's `amount` is its step size times its scale. A slab that the mask
/// leaves empty has a step size of 0, and no say.
ParameterValues measure_steps(StreamedCall& stream) {
  Parameters unweighted = stream.parameters;
  unweighted.values["weight"] = 1.0;
  unweighted.values.erase("step_size");
  unweighted.values.erase("data_scale");
  std::mutex mutex;
  double step_size = 0;
  double scale = 0;
  start_each_slab(stream, unweighted, [&](Range, const Array&, const auto& state) {
    const double own = state("pace").at(0);
    const double amount = state("amount").at(0);
    const std::scoped_lock lock(mutex);
    if (own == 0) return;
    step_size = step_size == 0 ? own : std::min(step_size, own);
    scale = std::max(scale, amount / own);
  });
  return {{"step_size", stream.parameters.real("step_size", step_size)},
          {"data_scale", stream.parameters.real("data_scale", scale)}};
}

}  // namespace

Survey osem_survey(const InputSpecs& inputs, const Parameters& parameters, const Scratch& scratch) {
  return {{{"level", 1.0}}, start_room(inputs, parameters, 1) + scratch.per_thread, measure_level};
}

Survey tv_survey(const InputSpecs& inputs, const Parameters& parameters, const Scratch& scratch) {
  return {{{"step_size", 1.0}, {"data_scale", 1.0}},
          start_room(inputs, parameters, 1) + scratch.per_thread,
          measure_steps};
}

}  // namespace lockstep::ct
