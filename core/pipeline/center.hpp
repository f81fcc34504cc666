#pragma once

#include "core/pipeline/pipeline.hpp"

namespace lockstep {

/// Sets a key of one of the pipeline's stages. A scan has one rotation axis, so a new `center` also
/// goes to the stages above that had the same one.
inline void set_with_center(Pipeline& pipeline, StageDefinition& stage, const std::string& key,
                            const Setting& value) {
  const auto center_of = [&](const StageDefinition& one) -> std::optional<ParameterValue> {
    if (one.references.contains(key)) return one.references.at(key).source;
    if (one.parameters.has(key)) return one.parameters.values.at(key);
    return std::nullopt;
  };
  const auto before = key == "center" ? center_of(stage) : std::nullopt;
  for (StageDefinition& above : pipeline.stages) {
    if (&above == &stage) break;
    if (before && center_of(above) == before) above.set(key, value);
  }
  stage.set(key, value);
}

}  // namespace lockstep
