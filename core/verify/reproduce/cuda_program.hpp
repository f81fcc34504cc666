#pragma once

#include <string>

#include "core/verify/diagnose/diagnosis.hpp"

namespace lockstep::reproduce {

/// The file names of a reproducer's arrays.
std::string input_file(const std::string& port);
std::string result_file(const char* role, const StageDeclaration& stage, std::size_t output);

/// A standalone CUDA program that runs a user's kernels as the backend did, and checks their
/// results.
struct CudaProgram {
  std::string source;
  Names flags;  ///< The flags for nvcc.

  /// The shell command that builds the program.
  [[nodiscard]] std::string build_line() const;
};

CudaProgram cuda_program(const diagnose::FailingCase& failing_case, const Program& program,
                         const BackendInfo& backend);

}  // namespace lockstep::reproduce
