#include "core/explore/slab.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace lockstep::explore {
namespace {

Slab narrowed(Slab slab, const InputSpecs& wholes, const Split& split, int axis, Range wanted) {
  const Index size = slab.made[axis].size();
  slab.valid[axis] = wanted;
  slab.made[axis] = {std::max<Index>(0, wanted.from - split.overlap),
                     std::min(size, wanted.to + split.overlap)};
  for (const auto& [port, spec] : wholes) {
    const auto own = spec.find_axis(split.input_axis);
    if (own && spec.extent(*own) == size) slab.inputs[port][*own] = slab.made[axis];
  }
  return slab;
}

/// A shape rule may refuse a thin slab, or read it as something else.
bool fits(const Slab& slab, const StageDeclaration& stage, InputSpecs specs,
          const Parameters& parameters, const Derivation& whole) try {
  for (auto& [port, spec] : specs) spec = crop(spec, slab.inputs.at(port));
  const Derivation part = stage.derive(specs, parameters);
  return part.outputs[0].shape() == crop(whole.outputs[0], slab.made).shape() &&
         part.mixed_axes == whole.mixed_axes;
} catch (const InputError&) {
  return false;
}

}  // namespace

Slab slab_for(const StageDeclaration& stage, const InputSpecs& wholes, const Parameters& parameters,
              const Box& wanted) {
  const Derivation whole = stage.derive(wholes, parameters);
  const ArraySpec& output = whole.outputs[0];
  Slab slab{.made = whole_box(output), .valid = whole_box(output)};
  for (const auto& [port, spec] : wholes) slab.inputs[port] = whole_box(spec);
  for (const Split& split : whole.splits) {
    const auto axis = output.find_axis(split.output_axis);
    if (!axis || wanted[*axis] == slab.valid[*axis]) continue;
    Slab thinner = narrowed(slab, wholes, split, *axis, wanted[*axis]);
    if (fits(thinner, stage, wholes, parameters, whole)) slab = std::move(thinner);
  }
  return slab;
}

}  // namespace lockstep::explore
