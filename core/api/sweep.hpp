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

}  // namespace lockstep::api
