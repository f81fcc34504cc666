#pragma once

#include <stop_token>

#include "app/arguments.hpp"
#include "core/execute/worker_pool.hpp"

// The commands that go through all of the data.
namespace lockstep {

/// `run`. Of a team, only the leader prints the result.
ExitStatus run_with(const stream::Communicator& ranks, const Arguments& arguments,
                    const std::stop_token& stop);

/// `run` with --sweep.
ExitStatus run_sweep(const Arguments& arguments, const std::stop_token& stop);

/// `compare` with --sample, on one backend or on all GPUs together.
Report compare_sample(const Plan& plan, const Arguments& arguments, const std::string& backend,
                      const std::stop_token& stop);

}  // namespace lockstep
