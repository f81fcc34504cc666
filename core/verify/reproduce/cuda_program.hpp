#pragma once

#include <string>

#include "core/verify/diagnose/diagnosis.hpp"

namespace lockstep::reproduce {

/// The names of a reproducer's arrays.
std::string input_file(const std::string& port);
std::string result_file(const char* role, const StageDeclaration& stage, std::size_t output);

/// A program that runs a user's kernels as the backend did, and checks them, with CUDA alone.
struct CudaProgram {
  std::string source;
  Names flags;  ///< For nvcc, besides the file's name.

  /// For a shell.
  [[nodiscard]] std::string build_line() const;
};

CudaProgram cuda_program(const diagnose::FailingCase& failing_case, const Program& program,
                         const BackendInfo& backend);

}  // namespace lockstep::reproduce
