#include "core/array/spec_json.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "core/array/attributes_json.hpp"
#include "core/array/placement.hpp"
#include "core/array/regrid.hpp"
#include "core/base/text.hpp"

namespace lockstep {

using Json = nlohmann::ordered_json;

Json spec_entry(const ArraySpec& spec) {
  Json entry{
      {"shape", spec.shape()}, {"dtype", name_of(spec.dtype)}, {"axis_names", names_of(spec.axes)}};
  if (std::ranges::any_of(spec.axes, [](const Axis& axis) { return axis.spacing > 0; })) {
    for (const Axis& axis : spec.axes) {
      entry["spacing_mm"].push_back(axis.spacing > 0 ? Json(axis.spacing) : Json());
    }
  }
  Attributes attributes = spec.attributes;
  attributes.erase(attribute::angles);  // The angles are many, and only files need them.
  const Json named = attributes_json<Json>(attributes);
  for (const auto& item : named.items()) {
    if (!entry.contains(item.key())) entry[item.key()] = item.value();
  }
  return entry;
}

std::string spec_json(const ArraySpec& spec) {
  Json entry = spec_entry(spec);
  if (!spec.attributes[attribute::angles].empty())
    entry["angles_radians"] = spec.attributes[attribute::angles];
  return entry.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::optional<ArraySpec> parse_spec_json(const std::string& text) try {
  const Json entry = Json::parse(text);
  const auto is_extent = [](const Json& size) {
    return size.is_number_integer() && size > 0 && size < 1e15;
  };
  if (!std::ranges::all_of(entry.at("shape"), is_extent)) return std::nullopt;
  ArraySpec spec{.axes = unnamed_axes(entry.at("shape"))};
  for (int i = 0; i < spec.rank(); ++i) {
    if (entry.contains("axis_names")) spec.axes[i].name = entry["axis_names"].at(i);
    if (entry.contains("spacing_mm") && entry["spacing_mm"].at(i) > 0)
      spec.axes[i].spacing = entry["spacing_mm"][i];
  }
  // Another program wrote it, so its other keys are not attributes.
  if (!entry.contains("axis_names")) return spec;
  const Names names = names_of(spec.axes);
  if (std::set(names.begin(), names.end()).size() != names.size()) return std::nullopt;
  spec.attributes = attributes_from(entry);
  spec.attributes.set(attribute::angles, entry.value("angles_radians", Numbers()));
  for (const char* key : {"shape", "dtype", "axis_names", "spacing_mm", "angles_radians"})
    spec.attributes.erase(key);
  drop_misfit_lists(spec);
  return spec;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace lockstep
