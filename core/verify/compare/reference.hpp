#pragma once

#include <optional>
#include <string>

#include "core/verify/compare/side.hpp"

// What a stage's result is compared with.
namespace lockstep {

enum class ReferenceKind {
  same_stage,  ///< The same stage on the reference backend.
  built_in,    ///< This and the kinds below are for a user's code.
  function,
  stored,
  repeats
};

ReferenceKind reference_for(const StageDeclaration& stage, const Sides& sides);

/// Names a stage's reference, as in "reduce on cpu64".
std::string describe_reference(const StageDeclaration& stage, const Sides& sides);

/// The built-in stage or CPU function that a user's stage names, on the same arrays.
StageCase reference_case(const StageCase& work);

/// The built-in stage that defines what this one computes, which may be itself.
std::optional<StageCase> built_in_case(const StageCase& work);

/// One output of the built-in stage or the CPU function that defines a stage, on other inputs.
/// There is none if neither does, or if it fails on those.
std::optional<Array> probe_reference(const StageCase& work, const Arrays& inputs,
                                     std::size_t output, const Sides& sides,
                                     const Monitor& monitor);

/// The reference's outputs: as many as the stage has, or fewer, or none.
HostResult run_reference(const StageCase& work, const Sides& sides, const Monitor& monitor);

}  // namespace lockstep
