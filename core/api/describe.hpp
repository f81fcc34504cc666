#pragma once

#include "core/api/context.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep::api {

// The commands that only describe: the stages, a file and the machine.

struct StagesRequest {
  std::string kind;  ///< Empty for all of them.
  bool markdown = false;
};

Result stages(const StagesRequest& request);

/// Describes the arrays in a file, or gives a pipeline to fill in for a file of kernels.
struct InfoRequest {
  std::string location;
  bool text = true;
  bool json = false;
  ReportFiles report;
};

Result info(const Context& context, const InfoRequest& request);

struct DoctorRequest {
  Names backends;  ///< By default `cpu` and every GPU.
  Path binary;     ///< Another CUDA program, to examine in place of our own.
  ReportFiles report;
};

struct DoctorResult : Result {
  lockstep::doctor::DoctorReport report;
};

DoctorResult doctor(const Context& context, const DoctorRequest& request);

}  // namespace lockstep::api
