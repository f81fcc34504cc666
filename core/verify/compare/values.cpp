#include "core/verify/compare/values.hpp"

#include <set>

namespace lockstep {

std::vector<StepPart> SlabCut::parts(const ArraySpec& output) const {
  if (axis < 0) return {{std::nullopt, picked}};
  std::vector<StepPart> all;
  Box box = whole_box(output);
  for (Index from = 0; from < output.extent(axis); from += thickness) {
    box[axis] = {from, std::min(from + thickness, output.extent(axis))};
    all.push_back({box});
  }
  return all;
}

std::optional<std::string> Values::missing(const Step& step) const {
  for (const std::string& key : step.needs()) {
    if (!arrays.contains(key)) return key;
  }
  return std::nullopt;
}

InputSpecs Values::specs(const Step& step) const {
  InputSpecs all;
  for (const auto& [port, key] : step.inputs) all.emplace(port, arrays.at(key).spec);
  return all;
}

Parameters Values::parameters(const Step& step) const {
  return step.resolve([&](const std::string& key) { return arrays.at(key).read({}).at(0); });
}

StageCase Values::case_of(const Step& step, const StepPart& part, const Monitor& monitor) const {
  StageCase work{step.declaration, {}, parameters(step)};
  if (part.box) {
    work.slab = slab_for(*work.stage, specs(step), work.parameters, *part.box);
    work.slab->valid = *part.box;
    work.parameters = work.slab->parameters;
  }
  const std::optional<Picks> picks =
      part.picked ? work.stage->derive(specs(step), work.parameters).picks : std::nullopt;
  for (const auto& [port, key] : step.inputs) {
    const Source& source = arrays.at(key);
    work.inputs[port] =
        picks && port == "input"
            ? read_picks(source, *picks, monitor)
            : source.read_box(work.slab ? work.slab->inputs.at(port) : whole_box(source.spec),
                              monitor);
  }
  return work;
}

bool Values::takes(const std::string& key, Index bytes) {
  constexpr Index worth_a_file = Index{1} << 16;
  Index total = bytes;
  for (const auto& [other, size] : in_memory_) total += size;
  if (room_ && total > room_->bytes && bytes >= worth_a_file && room_->spills(bytes)) return false;
  in_memory_[key] = bytes;
  return true;
}

void Values::load(const std::string& key, const Source& source, const Monitor& monitor) {
  if (!room_ || takes(key, source.spec.bytes())) {
    arrays[key] = source_of(source.read(monitor));
    return;
  }
  std::set<std::string> warned;
  const Monitor once{monitor.stop, monitor.on_progress, [&](const std::string& text) {
                       if (warned.insert(text).second && monitor.on_print) monitor.on_print(text);
                     }};
  execute::ScratchArray copy(source.spec, room_->scratch);
  const Index frame = source.spec.rank() > 0 ? source.spec.bytes() / source.spec.extent(0) : 0;
  for (const Box& box : consecutive_boxes(
           source.spec, std::max(room_->bytes, source.read_unit == ReadUnit::elements ? 0 : frame)))
    copy.write(box, source.read_box(box, once));
  arrays[key] = copy.source();
}

void Values::store(const Step& step, const std::optional<Slab>& slab,
                   const std::vector<Array>& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& key = step.outputs[i];
    const ArraySpec spec = slab ? slab->output.as(outputs[i].spec().dtype) : outputs[i].spec();
    if (!growing_.contains(key)) {
      const bool fits = takes(key, spec.bytes());
      if (fits && !slab) {
        arrays[key] = source_of(outputs[i]);
        continue;
      }
      growing_.try_emplace(key, spec,
                           fits || !room_ ? std::nullopt : std::optional(room_->scratch));
    }
    execute::ScratchArray& whole = growing_.at(key);
    whole.write(slab ? slab->valid : whole_box(spec), outputs[i]);
    if (whole.is_complete()) arrays[key] = whole.source();
  }
}

void Values::forget(const Plan& plan, std::size_t index) {
  growing_.clear();
  std::erase_if(arrays, [&](const auto& held) { return !plan.needed_after(index, held.first); });
  std::erase_if(in_memory_, [&](const auto& held) { return !arrays.contains(held.first); });
}

}  // namespace lockstep
