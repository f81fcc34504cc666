#pragma once

#include <string>

#include <CLI/CLI.hpp>

namespace lockstep {

/// lockstep(1), in roff, from the commands' own descriptions.
std::string manual_page(const CLI::App& app);

}  // namespace lockstep
