#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/execute/partial_plan.hpp"

namespace lockstep::api {

/// A pipeline that comes with Lockstep.
struct PipelineExample {
  std::string name;
  std::string summary;  ///< The first sentence of its opening comment.
  Pipeline pipeline;
};

std::vector<PipelineExample> examples(const Installation& installation);

/// The pipeline with those inputs in place of its own of the same names, and the first in place of
/// its first.
Pipeline on_inputs(Pipeline pipeline, std::vector<InputDefinition> inputs);

/// The examples that suit a pipeline's first input, each on that pipeline's inputs in place of its
/// own. The most particular come first.
std::vector<PipelineExample> examples_for(const Installation& installation,
                                          const execute::PartialPlan& data);

/// The file that a command's PIPELINE means: itself, or else the shipped pipeline of that name.
std::string pipeline_named(const Installation& installation, const std::string& name);

}  // namespace lockstep::api
