#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::doctor {

struct Card {
  std::string name;
  std::string uuid;
  int architecture = 0;  ///< 90 for sm_90.
  std::uint64_t memory = 0;
};

/// What the NVIDIA driver says of itself.
struct Driver {
  std::string library;        ///< Its path; empty if it could not be loaded,
  std::string load_error;     ///< and then why.
  std::string release;        ///< "580.65.06", if the library's name says.
  std::string kernel_module;  ///< Likewise, of the one that is loaded.
  int version = 0;            ///< The newest CUDA that it serves: 12090 for 12.9.
  int status = 0;             ///< What cuInit returned.
  std::vector<Card> cards;
};

/// Asks libcuda itself, so it needs no toolkit. A broken driver can hang it: call it in a worker.
Driver survey_driver();

std::string driver_json(const Driver& driver);

/// Throws Unavailable.
Driver parse_driver(const std::string& json);

/// "12.9"
std::string cuda_version(int number);

/// "580.65.06, CUDA 13.0"
std::string describe_driver(const Driver& driver);

}  // namespace lockstep::doctor
