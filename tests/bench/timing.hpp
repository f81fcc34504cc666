#pragma once

#include <algorithm>

#include "core/stage/backend.hpp"
#include "core/stages/catalog.hpp"

namespace lockstep::test {

struct Timing {
  double seconds;
  Handle output;
};

/// The median of 5 calls after a warm-up.
inline Timing time_stage(Backend& backend, const std::string& kind, const Handles& inputs,
                         const ParameterValues& parameters = {}) {
  const StageDeclaration& stage = find_stage(kind);
  InputSpecs specs;
  for (const auto& [name, handle] : inputs) specs.emplace(name, handle->spec);
  const Call call =
      make_call(stage, specs, stage.with_defaults({parameters}),
                working_precision(stage, specs.at("input"), backend.info().precision));
  const Handle output = backend.run(call, inputs, {}).outputs.front();
  std::vector<double> seconds(5);
  for (double& one : seconds) one = backend.run(call, inputs, {}).seconds;
  std::ranges::sort(seconds);
  return {seconds[seconds.size() / 2], output};
}

void bench_beams(Backend& backend);
void bench_nufft(Backend& backend);

/// The stages other than tomography's, on the work that processing_peers.py times.
void bench_processing_on_gpu(Backend& backend);
void bench_processing_on_cpu(Backend& backend);

}  // namespace lockstep::test
