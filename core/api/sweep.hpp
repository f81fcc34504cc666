#pragma once

#include "core/api/context.hpp"
#include "core/execute/sweep.hpp"

namespace lockstep::api {

/// Stacks a pipeline's last output for each of one parameter's values.
struct SweepRequest {
  Pipeline pipeline;
  execute::Sweep sweep;
  Names slices;         ///< AXIS=INDEX
  std::string backend;  ///< Empty for the GPU, or else the CPU.
  Path output;
  ReportFiles report;
};

Result sweep(const Context& context, const SweepRequest& request);

/// Writes any array of a pipeline that is being explored, with what the explorer already holds.
struct ExportRequest {
  execute::Explorer& explorer;
  const execute::PartialPlan& partial_plan;
  std::string key;
  Path output;
  std::vector<Path> inputs;  ///< Further files that it must not replace.
};

ArraySpec export_array(const Context& context, const ExportRequest& request);

}  // namespace lockstep::api
