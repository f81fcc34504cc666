#pragma once

#include <filesystem>
#include <string>

#include "core/backend/worker/client.hpp"

namespace lockstep::doctor {

/// A backend, or how a program would run on a GPU.
struct BackendHealth {
  std::string name;
  bool works = false;
  std::string message;
  Environment environment;
};

struct DoctorReport {
  Environment facts;
  std::vector<BackendHealth> examined;
  std::string text;
  bool healthy = true;
};

/// Starts the backends, or else `cpu` and every GPU, and has each run a small stage.
DoctorReport examine_backends(const Names& backends, const WorkerOptions& options);

/// Says how someone else's CUDA program would run on each GPU.
DoctorReport check_binary(const std::filesystem::path& file, const WorkerOptions& options);

/// The native backend of each GPU of this host; "cuda" alone if none is seen.
Names gpu_backends(const WorkerOptions& options);

}  // namespace lockstep::doctor
