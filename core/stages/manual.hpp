#pragma once

#include <string>

#include "core/stage/declaration.hpp"

namespace lockstep {

/// A table with the kind, family and summary of each stage.
std::string stage_list();

/// One stage's definition, sources, ports and parameters, for a terminal.
std::string stage_help(const std::string& kind);

/// Every stage in Markdown: the text of docs/stages.md.
std::string stage_reference();

}  // namespace lockstep
