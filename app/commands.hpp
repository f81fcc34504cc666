#pragma once

#include <stop_token>

#include "app/arguments.hpp"

namespace lockstep {

ExitStatus run_command(const Arguments& arguments, const std::stop_token& stop);

}  // namespace lockstep
