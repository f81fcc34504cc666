#pragma once

#include "core/io/outputs.hpp"
#include "core/verify/baseline/record.hpp"

namespace lockstep::io {

/// Records a run into a file that `outputs` has reserved and will commit. Returns its size in
/// bytes.
Index record_baseline(const Pipeline& pipeline, const baseline::Part& part, const Sides& sides,
                      const Path& file, Outputs& outputs, const Observer& observer,
                      const std::function<void(const StageTrial&)>& on_stage);

}  // namespace lockstep::io
