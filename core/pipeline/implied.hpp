#pragma once

#include "core/pipeline/plan.hpp"

namespace lockstep {

/// The steps that `step` needs before it and that no pipeline spells out: those that take flats and
/// darks through the same `bin` or `crop` as their scan, and the one that finds a cast's scaling.
/// `step` is wired to their results. `plan` holds the steps above it.
std::vector<Step> implied_steps(Step& step, const Plan& plan);

/// Sets the scope of a measure to the whole array if a stage that reads it takes only one number.
void settle_scopes(std::vector<Step>& steps);

/// A parameter that refers to a number for each frame becomes the input NAME_by_frame.
void wire_by_frame(Step& step, const std::map<std::string, ArraySpec>& specs);

}  // namespace lockstep
