#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stage/program.hpp"

// What kernels take, and whether a pipeline gives them that.
namespace lockstep::user {

/// From the text alone, so with names and with types as they are written, but with no sizes.
std::vector<Signature> source_signatures(const std::string& source);

std::vector<Signature> ptx_signatures(const std::string& ptx);

/// Fills in the name, and the parameters' types, from a C++ symbol.
Signature demangled(Signature signature);

/// Fills in what only the source says: names, and the types of an extern "C" kernel.
Signature with_source(Signature signature, const std::string& source);

/// By its symbol or its name. Throws CodeError.
Signature pick_kernel(const std::vector<Signature>& kernels, const std::string& entry,
                      const std::string& file);

struct ParameterKind {
  bool pointer = false;
  bool constant = false;
  std::optional<DType> element;  ///< Of the number, or of those pointed at, if it is a known one.
};

ParameterKind classify(const KernelParameter& parameter);

/// Throws CodeError, naming the first argument that does not fit.
void check_arguments(const Signature& kernel, const KernelLaunch& launch,
                     const std::vector<Buffer>& buffers);

/// "const float* in"
std::string spelling_of(const KernelParameter& parameter);

}  // namespace lockstep::user
