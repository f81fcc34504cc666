#pragma once

#include "core/verify/baseline/baseline.hpp"
#include "core/verify/compare/compare.hpp"
#include "core/verify/diff/arrays.hpp"

namespace lockstep::baseline {

/// Sets two recorded runs side by side: their inputs, then their stages. Where built-in stages
/// differ, the reference judges each on its own input. It runs none of a baseline's code.
Report compare_baselines(const Unpacked& good, const Unpacked& bad, const diff::Rules& rules,
                         const Sides& sides, const Monitor& monitor);

}  // namespace lockstep::baseline
