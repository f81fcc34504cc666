#pragma once

#include "core/stage/declaration.hpp"

namespace lockstep {

/// Every stage, in the order of the reference.
const std::vector<StageDeclaration>& stage_catalog();

/// One of those, or a solver's phase; null if there is none.
const StageDeclaration* stage_named(std::string_view kind);

/// Throws InputError, with the nearest kind, if there is no such stage.
const StageDeclaration& find_stage(std::string_view kind);
Declared share_stage(std::string_view kind);

}  // namespace lockstep
