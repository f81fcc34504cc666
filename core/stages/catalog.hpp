#pragma once

#include "core/stage/declaration.hpp"

namespace lockstep {

/// Every built-in stage, in the order in which the manual lists them.
const std::vector<StageDeclaration>& stage_catalog();

/// The built-in stage or the solver's phase of that kind, or null if there is none.
const StageDeclaration* stage_named(std::string_view kind);

/// These throw InputError, which suggests the nearest kind, if there is no such stage.
const StageDeclaration& find_stage(std::string_view kind);
Declared share_stage(std::string_view kind);

}  // namespace lockstep
