#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/backend/module.hpp"

namespace lockstep {

struct WorkerOptions {
  Installation installation;
  double timeout = 60;   ///< Seconds without progress after which a worker has hung.
  std::stop_token stop;  ///< Gives up on the worker, whatever it is doing.
  Names launcher;        ///< A program that a built-in worker runs under, with its options.
};

/// Throws InputError unless the name is that of a GPU, cpu, cpu64 or worker:COMMAND.
void check_backend_name(const std::string& backend);

/// Starts a worker process. Throws Unavailable if it cannot serve. Afterwards, a crash or a hang is
/// a StageFailure, and the backend is of no further use.
std::unique_ptr<Backend> start_worker(const std::string& backend, const WorkerOptions& options);

struct DefaultBackend {
  std::unique_ptr<Backend> backend;
  std::string why_not_cuda;  ///< Empty if it is cuda.
};

/// Starts the GPU where it works, and otherwise `cpu`. A command that checks must not use this.
DefaultBackend start_default_worker(const WorkerOptions& options, const std::string& gpu = "cuda");

}  // namespace lockstep
