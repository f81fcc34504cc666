#pragma once

#include "core/pipeline/pipeline.hpp"

namespace lockstep {

/// Sets a key of one of the pipeline's stages. A scan has only one rotation axis, so a new `center`
/// also goes to the earlier stages that had the same one. It also goes to the search that it
/// replaces, which then finds only the tilt and the sense.
inline void set_with_center(Pipeline& pipeline, StageDefinition& stage, const std::string& key,
                            const Setting& value) {
  const auto center_of = [&](const StageDefinition& one) -> std::optional<ParameterValue> {
    if (one.references.contains(key)) return one.references.at(key).source;
    if (one.parameters.has(key)) return one.parameters.values.at(key);
    return std::nullopt;
  };
  auto before = key == "center" ? center_of(stage) : std::nullopt;
  // With none of its own, a stage has the centre that the filter above it wrote on the scan.
  if (key == "center" && !before && &stage != pipeline.stages.data() &&
      !stage.inputs.contains("input")) {
    const StageDefinition& filter = *std::prev(&stage);
    if (filter.enabled && filter.declaration->name == "fdk_filter") before = center_of(filter);
  }
  for (StageDefinition& above : pipeline.stages) {
    if (&above == &stage) break;
    if (!before) continue;
    if (value.text == "@" + above.name) {
      above.parameters.values.erase(key);
    } else if (center_of(above) == before ||
               (*before == ParameterValue(above.name) && value.number &&
                find_named(above.declaration->parameters, key) != nullptr)) {
      above.set(key, value);
    }
  }
  stage.set(key, value);
}

}  // namespace lockstep
