#pragma once

#include "core/pipeline/plan.hpp"

namespace lockstep {

/// The steps that `step` needs before it and that no pipeline spells out: those that take flats and
/// darks through the same `bin` or `crop` as their scan, the one that finds a cast's scaling,
/// those that give `coil_maps` a separate calibration scan, and those that whiten or compress maps
/// as their k-space was. `step` is wired to their results.
/// `plan` holds the steps above it.
std::vector<Step> implied_steps(Step& step, const Plan& plan);

/// The key under which a deconvolution's PSF can be saved, and is kept if the plan makes it.
inline std::string psf_key(const std::string& stage) { return stage + ".psf"; }

/// Gives a deconvolution the PSF of its microscope if it has none, or resamples the one that it
/// has. That is a further source of the plan, unless a baseline has stored it.
void supply_psf(Step& step, Plan& plan);

/// Sets the scope of a measure to the whole array if a stage that reads it takes only one number.
void settle_scopes(std::vector<Step>& steps);

/// A parameter that refers to a number for each frame becomes the input NAME_by_frame.
void wire_by_frame(Step& step, const std::map<std::string, ArraySpec>& specs);

}  // namespace lockstep
