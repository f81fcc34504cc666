#include "core/execute/slab.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/array/piece.hpp"
#include "core/stages/catalog.hpp"

namespace lockstep {
namespace {

Slab all_of_it(const InputSpecs& wholes, const ArraySpec& output, const Parameters& parameters) {
  Slab slab{wholes, output, parameters, {}, whole_box(output), whole_box(output)};
  for (const auto& [port, spec] : wholes) slab.inputs[port] = whole_box(spec);
  return slab;
}

Slab narrowed(Slab slab, const Split& split, int axis, Range wanted) {
  const Index size = slab.made[axis].size();
  slab.valid[axis] = wanted;
  slab.made[axis] = {std::max<Index>(0, wanted.from - split.overlap),
                     std::min(size, wanted.to + split.overlap)};
  for (const auto& [port, spec] : slab.wholes) {
    if (split.first_input_only && port != "input") continue;
    const auto own = spec.find_axis(split.input_axis);
    if (own && spec.extent(*own) == size) slab.inputs[port][*own] = slab.made[axis];
  }
  for (const auto& [port, own] : split.others) slab.inputs.at(port)[own] = slab.made[axis];
  return slab;
}

/// A shape rule may refuse a thin slab, or read it as something else.
bool fits(const Slab& slab, const StageDeclaration& stage, const Derivation& whole) try {
  InputSpecs specs = slab.wholes;
  for (auto& [port, spec] : specs) spec = crop(spec, slab.inputs.at(port));
  const Derivation part = stage.derive(specs, slab.parameters);
  return part.outputs[0].shape() == crop(slab.output, slab.made).shape() &&
         part.mixed_axes == whole.mixed_axes;
} catch (const InputError&) {
  return false;
}

}  // namespace

Region Slab::region() const {
  Region region{{}, wholes.at("input")};
  for (const Range& range : inputs.at("input")) region.offset.push_back(range.from);
  return region;
}

void Slab::place(Call& call) const {
  call.region = region();
  call.outputs[0] = crop(output, made).as(call.outputs[0].dtype);
}

Slab whole_slab(const StageDeclaration& stage, const InputSpecs& wholes,
                const Parameters& parameters) {
  return all_of_it(wholes, stage.derive(wholes, parameters).outputs[0], parameters);
}

Slab slab_for(const StageDeclaration& stage, const InputSpecs& wholes, const Parameters& parameters,
              const Box& wanted) {
  const Derivation whole = stage.derive(wholes, parameters);
  Slab slab = all_of_it(wholes, whole.outputs[0], parameters);
  const auto take = [&](Slab thinner) {
    if (fits(thinner, stage, whole)) slab = std::move(thinner);
  };
  for (const Split& split : whole.splits) {
    const auto axis = slab.output.find_axis(split.output_axis);
    if (axis && wanted[*axis] != slab.valid[*axis])
      take(narrowed(slab, split, *axis, wanted[*axis]));
  }
  if (whole.band && wanted[0] != slab.valid[0]) {
    const Band band = whole.band(wanted[0]);
    Slab thinner = slab;
    thinner.made[0] = thinner.valid[0] = wanted[0];
    thinner.inputs.at("input")[1] = band.rows;
    thinner.parameters = band.parameters;
    take(thinner);
  }
  return slab;
}

Handle cut_out(Backend& backend, const Handle& array, const Box& held, const Box& wanted) {
  if (held == wanted) return array;
  Names ranges;
  for (const Range& range : within(held, wanted))
    ranges.push_back(fmt::format("{}={}:{}", ranges.size(), range.from, range.to));
  const Call call = make_call(find_stage("crop"), {{"input", array->spec}},
                              {{{"select", join(ranges, ",")}}}, Precision::float32);
  return backend.run(call, {{"input", array}}, {}).outputs.front();
}

Array read_picks(const Source& source, const Picks& picks, const Monitor& monitor) {
  Box box = whole_box(source.spec);
  Stack stack({"pick", std::ssize(picks.indices)});
  for (const Index index : picks.indices) {
    box[picks.axis] = {index, index + 1};
    stack.add(source.read_box(box, monitor));
  }
  std::vector<int> order(source.spec.rank() + 1);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + 1, order.begin() + picks.axis + 1);
  const Array all = transpose(stack.array(), order);
  return {picks.of(source.spec).as(all.spec().dtype), all.memory()};
}

}  // namespace lockstep
