#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::doctor {

struct GpuInfo {
  std::string name;
  std::string uuid;
  int architecture = 0;  ///< The compute capability, such as 90 for sm_90.
  std::uint64_t memory = 0;
};

/// What the NVIDIA driver reports about itself and its GPUs.
struct Driver {
  std::string library;        ///< The path of libcuda; empty if it could not be loaded.
  std::string load_error;     ///< The loader's reason, if libcuda could not be loaded.
  std::string release;        ///< The library's release, such as "580.65.06", if its name has one.
  std::string kernel_module;  ///< The release of the loaded kernel module, if there is one.
  int version = 0;            ///< The newest CUDA version that it supports, such as 12090 for 12.9.
  int status = 0;             ///< What cuInit returned.
  std::vector<GpuInfo> cards;
};

/// Queries libcuda directly, so that no toolkit is needed. A broken driver can hang this function,
/// so call it in a worker.
Driver survey_driver();

std::string driver_json(const Driver& driver);

/// The inverse of driver_json. Throws Unavailable if the text is malformed.
Driver parse_driver(const std::string& json);

/// Formats 12090 as "12.9".
std::string cuda_version(int number);

/// Returns text such as "580.65.06, CUDA 13.0".
std::string describe_driver(const Driver& driver);

}  // namespace lockstep::doctor
