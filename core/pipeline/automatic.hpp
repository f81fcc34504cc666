#pragma once

#include <algorithm>

#include "core/pipeline/pipeline.hpp"

namespace lockstep {

/// Whether any enabled stage has a parameter of that name set to "automatic".
inline bool is_automatic(const Pipeline& pipeline, const std::string& parameter) {
  return std::ranges::any_of(pipeline.stages, [&](const StageDefinition& stage) {
    const Parameters all = stage.declaration->with_defaults(stage.parameters);
    return stage.enabled && all.has(parameter) &&
           all.values.at(parameter) == ParameterValue("automatic");
  });
}

}  // namespace lockstep
