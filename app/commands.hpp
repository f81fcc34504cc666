#pragma once

#include <stop_token>

#include "app/arguments.hpp"
#include "app/interrupt.hpp"
#include "core/execute/worker_pool.hpp"

namespace lockstep {

/// Turns the arguments into a request, calls the library and prints its result. Of several ranks,
/// only the first prints.
ExitStatus run_command(const Arguments& arguments, const Interrupt& interrupt,
                       const execute::Communicator& ranks = {});

}  // namespace lockstep
