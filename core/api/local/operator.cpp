#include "core/api/local/operator.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/make.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/mri/trajectory.hpp"

namespace lockstep::api {
namespace {

Parameters all_parameters(const std::string& kind, const Spellings& given) {
  const StageDefinition stage = define_stage(kind, given);
  return stage.declaration->with_defaults(stage.parameters);
}

ArraySpec output_of(const StageDeclaration& stage, InputSpecs inputs, const ArraySpec& first,
                    const Parameters& parameters) {
  inputs["input"] = first;
  return derive_in(Precision::float32, stage, inputs, parameters).outputs[0];
}

void require_extents(const Shape& shape) {
  if (shape.empty() || std::ranges::min(shape) < 1)
    throw InputError(
        fmt::format("an operator cannot work on the shape ({})", fmt::join(shape, ", ")));
}

/// The call that swaps the first two axes of an array seen as (first, second, the rest).
Call swap_of(const ArraySpec& spec, Index first, Index second) {
  const ArraySpec seen = image_spec({first, second, spec.size() / first / second}, spec.dtype);
  return make_call(find_stage("transpose"), {{"input", seen}}, {{{"axes", "1,0,2"}}},
                   Precision::float32);
}

/// The spec of the result for an array that is a batch of inputs.
ArraySpec result_for(const ArraySpec& array, ArraySpec input, double unstated_spacing,
                     ArraySpec output) {
  if (input.axes.back().spacing == 0) input.axes.back().spacing = unstated_spacing;
  const int leading = array.rank() - input.rank();
  const Shape given = array.shape();
  if (leading < 0 || !std::ranges::equal(std::span(given).subspan(leading), input.shape()))
    throw InputError(fmt::format("the operator takes arrays whose shape ends in {}, not {}",
                                 describe_position(input, input.shape()), describe(array)));
  for (int axis = 0; axis < input.rank(); ++axis) {
    const Axis& own = array.axes[leading + axis];
    const Axis& wanted = input.axes[axis];
    if (own.name != wanted.name && input.find_axis(own.name) &&
        own.name != unnamed_axes(given)[leading + axis].name)
      throw InputError(fmt::format("the operator takes the axes in the order of {}, not of {}",
                                   describe(input), describe(array)));
    if (own.spacing > 0 && wanted.spacing > 0 && std::abs(own.spacing / wanted.spacing - 1) > 1e-6)
      throw InputError(
          fmt::format("the operator takes a spacing of {:g} along {}, not {:g}; make it with the "
                      "scan, or with pixel and voxel",
                      wanted.spacing, wanted.name, own.spacing));
  }
  if (array.size() == 0) throw InputError("the operator's input is empty: " + describe(array));
  for (int axis = leading - 1; axis >= 0; --axis)
    output.axes.insert(output.axes.begin(),
                       {axis == 0 ? "batch" : fmt::format("batch{}", axis), given[axis]});
  return output;
}

}  // namespace

std::unique_ptr<Operator> Operator::projector(const Shape& volume, const Numbers& angles,
                                              InputSpecs operands, const Spellings& parameters) {
  require_extents(volume);
  if (volume.size() < 2 || volume.size() > 3)
    throw InputError("a projector's volume has the axes (z, y, x) or (y, x)");
  const bool flat = volume.size() == 2;
  Side forward{&find_stage("project"), all_parameters("project", parameters),
               image_spec(flat ? Shape{1, volume[0], volume[1]} : volume), image_spec(volume)};
  if (!angles.empty()) {
    forward.parameters.values["views"] = std::ssize(angles);
    ArraySpec even = output_of(*forward.stage, operands, forward.input, forward.parameters);
    even.attributes.set(attribute::angles, angles);
    operands["scan"] = even;
  }
  const ArraySpec scan = operands["scan"] =
      output_of(*forward.stage, operands, forward.input, forward.parameters);
  const bool planar = ct::check_geometry(scan, forward.input, operands, forward.parameters);

  if (scan.axes[2].spacing > 0) {
    const double voxel =
        operands.contains("vectors")
            ? forward.parameters.real("voxel", 1)
            : ct::projection_geometry(scan, forward.input, forward.parameters, {}).voxel;
    for (Axis& axis : std::span(forward.shown.axes).last(planar || flat ? 2 : 3))
      axis.spacing = voxel;
  } else {
    forward.unstated_spacing = forward.parameters.real("voxel", 1);
  }

  Side adjoint{&find_stage("project_adjoint"), {}, scan};
  for (const auto& [name, value] : forward.parameters.values) {
    if (find_named(adjoint.stage->parameters, name)) adjoint.parameters.values[name] = value;
  }
  // Its shape rule knows only square slices, so its calls are given the volume's own spec.
  adjoint.parameters.values["size"] = std::min(forward.input.extent(1), forward.input.extent(2));
  if (!planar) adjoint.parameters.values["slices"] = forward.input.extent(0);
  if (flat && scan.extent(1) == 1) adjoint.shown.axes.erase(adjoint.shown.axes.begin() + 1);
  return std::unique_ptr<Operator>(
      new Operator(forward, adjoint, operands, planar ? Batching::slices : Batching::in_turn));
}

std::unique_ptr<Operator> Operator::encoding(const InputSpecs& operands) {
  const ArraySpec& kspace = operands.at("kspace");
  require_extents(kspace.shape());
  const Side adjoint{&find_stage("encode_adjoint"), {}, kspace};
  const Side forward{&find_stage("encode"), {}, output_of(*adjoint.stage, operands, kspace, {})};
  return std::unique_ptr<Operator>(new Operator(forward, adjoint, operands, Batching::in_turn));
}

std::unique_ptr<Operator> Operator::nufft(const Shape& image, const InputSpecs& operands) {
  const ArraySpec& trajectory = operands.at("trajectory");
  require_extents(trajectory.shape());
  const Parameters size{{{"size", fmt::format("{}", fmt::join(image, "x"))}}};
  Side forward{&find_stage("nufft"), {}, mri::images_for(trajectory, size)};
  forward.shown = forward.input;
  const Side adjoint{&find_stage("nufft_adjoint"), size,
                     output_of(*forward.stage, operands, forward.input, {})};
  return std::unique_ptr<Operator>(
      new Operator(forward, adjoint, operands, Batching::leading_axis));
}

std::unique_ptr<Operator> Operator::convolution(const Shape& image, const InputSpecs& operands,
                                                const Spellings& parameters) {
  require_extents(image);
  require_extents(operands.at("weights").shape());
  const Side forward{&find_stage("fft_convolve"), all_parameters("fft_convolve", parameters),
                     image_spec(image)};
  output_of(*forward.stage, operands, forward.input, forward.parameters);
  Side adjoint = forward;
  adjoint.parameters.values["mode"] = "correlation";
  return std::unique_ptr<Operator>(
      new Operator(forward, adjoint, operands, Batching::leading_axis));
}

ArraySpec Operator::batched(bool adjoint, Index count) const {
  ArraySpec spec = sides_.at(adjoint ? 1 : 0).input;
  if (batching_ == Batching::leading_axis) spec.axes.insert(spec.axes.begin(), {"batch", count});
  if (batching_ == Batching::slices) spec.axes[adjoint ? 1 : 0].size *= count;
  return spec;
}

std::shared_ptr<Operator::Chain> Operator::chain_for(const Venue& venue, bool adjoint, DType type,
                                                     Index count) {
  constexpr std::size_t most_chains = 16;
  const std::scoped_lock lock(mutex_);
  const std::tuple key(venue.gpu, venue.precision, adjoint, type, count);
  if (const auto known = chains_.find(key); known != chains_.end()) return known->second;
  const Side& side = sides_.at(adjoint ? 1 : 0);
  InputSpecs specs = operands_;
  const ArraySpec& first = specs["input"] = batched(adjoint, count).as(type);
  if (batching_ == Batching::slices) specs["scan"] = batched(true, count);
  Call call = make_call(*side.stage, specs, side.parameters,
                        working_precision(*side.stage, first, venue.precision));
  const ArraySpec made = call.outputs[0] = batched(!adjoint, count).as(call.outputs[0].dtype);

  const auto chain = std::make_shared<Chain>();
  // A batch of scans comes one after the other, but the kernels take them as further rows of one.
  const bool interleaves = batching_ == Batching::slices && count > 1;
  if (interleaves && adjoint) chain->calls.push_back(swap_of(first, count, first.extent(0)));
  chain->main = chain->calls.size();
  chain->calls.push_back(std::move(call));
  if (interleaves && !adjoint) chain->calls.push_back(swap_of(made, made.extent(0), count));
  if (chains_.size() == most_chains) chains_.clear();
  return chains_[key] = chain;
}

PendingWork Operator::Chain::run(GuestBackend& backend, const Handles& operands,
                                 const std::byte* inputs, std::byte* results, Index turns,
                                 const Context& context) {
  const Call& stage = calls[main];
  const Monitor monitor = context.monitor(stage.kind);
  std::vector<std::function<Counts()>> counts;
  for (Index turn = 0; turn < turns; ++turn) {
    const void* from = inputs + turn * calls.front().region.whole.bytes();
    std::shared_ptr<void> held;
    for (const Call& call : calls) {
      const bool last = &call == &calls.back();
      std::shared_ptr<void> between = last ? nullptr : backend.lend(call.outputs[0].bytes());
      void* to = last ? results + turn * call.outputs[0].bytes() : between.get();
      Handles handles = &call == &stage ? operands : Handles();
      handles["input"] = backend.borrow(call.region.whole, from);
      const QueuedResult made =
          backend.queue(call, handles, {{to}, &prepared},
                        monitor.part(static_cast<double>(turn), static_cast<double>(turns)));
      backend.deliver(made.outputs[0], to);
      if (made.late_counts) {
        counts.push_back(made.late_counts);
      } else {
        context.warn(call.kind, warnings_from(*call.stage, made.counts));
      }
      from = to;
      held = std::move(between);
    }
  }
  if (counts.empty()) return {};
  return {.stage = stage.kind, .warnings = [counts, declaration = stage.stage] {
            Counts totals;
            for (const auto& turn : counts) {
              for (const auto& [name, number] : turn()) totals[name] += number;
            }
            return warnings_from(*declaration, totals);
          }};
}

std::shared_ptr<const Completion> Operator::apply(const Context& context, Session& session,
                                                  const Venue& venue, bool adjoint,
                                                  const LentArray& array,
                                                  const std::map<std::string, LentArray>& operands,
                                                  const Allocator& allocate) {
  if (venue.gpu) session.collect(context, false);
  ArraySpec result = result_for(array.spec, input(adjoint),
                                sides_.at(adjoint ? 1 : 0).unstated_spacing, input(!adjoint));
  const Index count = array.spec.size() / input(adjoint).size();
  const Index turns = batching_ == Batching::in_turn ? count : 1;
  const std::shared_ptr<Chain> chain = chain_for(venue, adjoint, array.spec.dtype, count / turns);
  result.dtype = chain->calls.back().outputs[0].dtype;
  void* results = allocate(0, result);
  // In place, a turn could overwrite what a later one reads.
  if (array.overlaps(results, result.bytes()))
    throw InputError("an operator's result cannot share memory with its input");

  const Session::Lease lease(session, venue);
  GuestBackend& backend = lease.backend();
  LentInputs lent{{"input", {array, {}}}};
  Handles fixed;
  for (const auto& [port, operand] : operands) {
    fixed.emplace(port, backend.borrow(operand.spec, operand.elements));
    lent[port].values = operand;
  }
  return see_through(session, backend, lent, [&] {
    return chain->run(backend, fixed, static_cast<const std::byte*>(array.elements),
                      static_cast<std::byte*>(results), turns, context);
  });
}

}  // namespace lockstep::api
