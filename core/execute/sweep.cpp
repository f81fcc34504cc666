#include "core/execute/sweep.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/execute/scratch_array.hpp"
#include "core/pipeline/center.hpp"

namespace lockstep::execute {
namespace {

constexpr Index most_values = 1000;

Names values_in_range(const Names& parts, const std::string& origin) {
  std::vector<double> numbers;
  for (const std::string& part : parts) numbers.push_back(parse_number(part).value_or(NAN));
  numbers.resize(std::max<std::size_t>(3, numbers.size()), 1);
  const double steps = (numbers[1] - numbers[0]) / numbers[2];
  if (numbers.size() > 3 || !std::isfinite(numbers[2]) || !std::isfinite(steps) || steps < 0)
    throw InputError(origin + ": a range is FROM:TO:STEP, with a step that leads from FROM to TO");
  if (steps >= most_values)
    throw InputError(fmt::format("{}: that is over {} values", origin, most_values));
  Names values;
  for (int i = 0; i <= static_cast<int>(steps + 1e-9); ++i) {
    const double value = numbers[0] + i * numbers[2];
    values.push_back(fmt::format("{:.12g}", std::abs(value / numbers[2]) < 1e-9 ? 0 : value));
  }
  return values;
}

std::pair<int, Index> parse_slice(const ArraySpec& spec, const std::string& text) {
  const std::string origin = "--slice " + text;
  const auto [name, digits] = split_assignment(text, '=', origin, "AXIS=INDEX, as in z=100");
  const auto axis = spec.find_axis(name);
  if (!axis) throw InputError(origin + ": " + unknown_name("axis", name, names_of(spec.axes)));
  const Index index = parse_integer(digits).value_or(-1);
  if (index < 0 || index >= spec.extent(*axis))
    throw InputError(fmt::format("{}: {} runs from 0 to {}", origin, name, spec.extent(*axis) - 1));
  return {*axis, index};
}

/// `spec` is the slices' part of `whole`.
ArraySpec without_slices(ArraySpec spec, const ArraySpec& whole, const Names& slices) {
  for (const std::string& text : slices) {
    const std::string& name = whole.axes[parse_slice(whole, text).first].name;
    if (const auto axis = spec.find_axis(name)) spec = without_axis(spec, *axis);
  }
  return spec;
}

PartialPlan survey_value(Explorer& explorer, const Pipeline& pipeline, const Sweep& sweep,
                         std::size_t index, const std::string& key) {
  PartialPlan partial_plan = explorer.partial_plan(sweep.with_value(pipeline, index));
  if (partial_plan.fingerprints.contains(key)) return partial_plan;
  throw InputError(fmt::format("with {} = {}, {}: {}", sweep.parameter, sweep.values[index],
                               partial_plan.culprit, partial_plan.problem));
}

InputError other_shape(const ArraySpec& first, const ArraySpec& other) {
  return InputError(fmt::format("the results cannot be stacked: they are both {} and {}",
                                describe(first), describe(other)));
}

/// `variant` gives a partial plan, and the key to take from it.
Source run_variants(Explorer& explorer, const MemoryLimit& limit, const Axis& along,
                    const Names& slices, const Monitor& monitor,
                    const std::function<std::pair<PartialPlan, std::string>(Index)>& variant) {
  std::optional<ScratchArray> results;
  ArraySpec first;
  ArraySpec stacked;
  for (Index i = 0; i < along.size; ++i) {
    const auto [partial_plan, key] = variant(i);
    const Monitor part = monitor.part(static_cast<double>(i), static_cast<double>(along.size));
    const ArraySpec& whole = partial_plan.plan.specs.at(key);
    Source slice =
        explorer.get_within(limit, partial_plan, key, slice_box(whole, slices), observer_of(part));
    // An open-ended axis is planned with one index, so asking for that gives all of them.
    Box wanted = whole_box(slice.spec);
    for (const std::string& text : slices) wanted[parse_slice(whole, text).first].to = 1;
    if (!contains(whole_box(slice.spec), wanted))
      throw InputError(key + " is only " + describe(slice.spec));
    slice = crop(slice, wanted);
    const ArraySpec spec = without_slices(slice.spec, whole, slices);
    if (!results) {
      first = slice.spec;
      stacked = spec;
      stacked.axes.insert(stacked.axes.begin(), along);
      const bool spills = stacked.bytes() > limit.bytes / 4 && limit.spills(stacked.bytes());
      results.emplace(stacked, spills ? std::optional(limit.scratch) : std::nullopt);
    }
    if (slice.spec.shape() != first.shape()) throw other_shape(first, slice.spec);
    keep_shared_attributes(stacked, spec);
    for (const Box& block : blocks_of(whole_box(first))) {
      Box place{{i, i + 1}};
      for (int axis = 0; axis < first.rank(); ++axis) {
        if (spec.find_axis(first.axes[axis].name)) place.push_back(block[axis]);
      }
      results->write(place, slice.read_box(block, {monitor.stop}));
    }
  }
  if (!results) throw InputError("a sweep needs at least one value");
  return {stacked, [stacked, values = results->source()](const Box& box, const Monitor& own) {
            return Array(crop(stacked, box), values.read_box(box, own).memory());
          }};
}

}  // namespace

Sweep Sweep::parse(const std::string& text, const std::string& origin) {
  constexpr const char* form =
      "ID.PARAM=FROM:TO:STEP or ID.PARAM=A,B,C, as in recon.center=290:300:0.5";
  const auto [target, written] = split_assignment(text, '=', origin, form);
  const auto [id, parameter] = split_assignment(target, '.', origin, form);
  const Names ends = split(written, ':');
  return {id, parameter, ends.size() > 1 ? values_in_range(ends, origin) : split(written, ',')};
}

std::string Sweep::comment() const {
  return fmt::format("# with --sweep {}\n",
                     toml_string(stage + "." + parameter + "=" + join(values, ",")));
}

Pipeline Sweep::with_value(const Pipeline& pipeline, std::size_t index) const {
  const std::string origin = fmt::format("--sweep {}.{}", stage, parameter);
  const StageDefinition& swept = pipeline.stage(stage, origin);
  if (!find_named(swept.declaration->parameters, parameter))
    throw InputError(origin + ": " +
                     unknown_name("parameter", parameter, names_of(swept.declaration->parameters)));
  Pipeline changed = pipeline;
  set_with_center(changed, changed.stages[&swept - pipeline.stages.data()], parameter,
                  Setting::from_argument(origin, values.at(index)));
  return changed;
}

std::string usual_sweep(const ParameterDeclaration& parameter, std::optional<double> now) {
  if (parameter.type == ParameterType::choice) return join(parameter.choices, ",");
  if (!now) return "";
  if (parameter.unit.ends_with("column")) {
    const double middle = std::round(2 * *now) / 2;
    return fmt::format("{:g}:{:g}:0.5", middle - 5, middle + 5);
  }
  Names values;
  for (const double factor : {0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0}) {
    double value = *now == 0 ? factor / 100 : *now * factor;
    if (parameter.type == ParameterType::integer) value = std::round(value);
    if (parameter.type == ParameterType::odd_integer) value = 2 * std::floor(value / 2) + 1;
    const std::string text =
        fmt::format("{:g}", std::clamp(value, parameter.least, parameter.most));
    if (std::ranges::count(values, text) == 0) values.push_back(text);
  }
  return join(values, ",");
}

Box slice_box(const ArraySpec& spec, const Names& slices) {
  Box box = whole_box(spec);
  for (const std::string& text : slices) {
    const auto [axis, index] = parse_slice(spec, text);
    box[axis] = {index, index + 1};
  }
  return box;
}

ArraySpec sweep_spec(Explorer& explorer, const Pipeline& pipeline, const Sweep& sweep,
                     const std::string& key, const Names& slices) {
  const PartialPlan first = survey_value(explorer, pipeline, sweep, 0, key);
  const ArraySpec& whole = first.plan.specs.at(key);
  bool matters = sweep.values.size() == 1;
  for (std::size_t i = 1; i < sweep.values.size(); ++i) {
    const PartialPlan next = survey_value(explorer, pipeline, sweep, i, key);
    const ArraySpec& spec = next.plan.specs.at(key);
    if (spec.shape() != whole.shape() || spec.dtype != whole.dtype) throw other_shape(whole, spec);
    matters = matters || next.fingerprints.at(key) != first.fingerprints.at(key);
  }
  if (!matters) {
    throw InputError(fmt::format("these values of {}.{} have no effect on {}", sweep.stage,
                                 sweep.parameter, split(key, '.').front()));
  }
  ArraySpec spec = without_slices(crop(whole, slice_box(whole, slices)), whole, slices);
  spec.axes.insert(
      spec.axes.begin(),
      {sweep.parameter + (spec.find_axis(sweep.parameter) ? "_" : ""), std::ssize(sweep.values)});
  return spec;
}

Source run_sweep(Explorer& explorer, const MemoryLimit& limit, const Pipeline& pipeline,
                 const Sweep& sweep, const std::string& key, const Names& slices,
                 const Monitor& monitor) {
  const Axis along = sweep_spec(explorer, pipeline, sweep, key, slices).axes.front();
  return run_variants(explorer, limit, along, slices, monitor, [&](Index i) {
    return std::pair(survey_value(explorer, pipeline, sweep, i, key), key);
  });
}

Source run_without_each(Explorer& explorer, const MemoryLimit& limit, const Pipeline& pipeline,
                        const Names& ids, const Names& slices, const Monitor& monitor) {
  const PartialPlan all = explorer.partial_plan(pipeline);
  const Step& last = *all.maker(all.result());
  return run_variants(
      explorer, limit, {"without", std::ssize(ids) + 1}, slices, monitor, [&](Index i) {
        if (i == 0) return std::pair(all, all.result());
        if (ids[i - 1] == last.name) return std::pair(all, last.inputs.at("input"));
        return std::pair(explorer.partial_plan(with_overrides(pipeline, {.skip = {ids[i - 1]}})),
                         all.result());
      });
}

}  // namespace lockstep::execute
