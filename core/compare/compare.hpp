#pragma once

#include <functional>
#include <string>

#include "core/compare/stage_trial.hpp"

namespace lockstep {

struct CompareOptions {
  std::string backend = "cuda";
  std::string reference = "cpu64";
  bool require_identical = false;
  BackendOpener open;
};

/// Runs every step on both backends, each from the input that the tested backend really had.
/// Throws Unavailable if either cannot start: a check never passes with its backend unused.
Report compare_plan(const Plan& plan, const CompareOptions& options, const Observer& observer = {},
                    const std::function<void(const StageTrial&)>& on_stage = {});

}  // namespace lockstep
