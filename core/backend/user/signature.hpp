#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stage/program.hpp"

// These functions read the parameters of kernels, and check a pipeline's arguments against them.
namespace lockstep::user {

/// Finds the kernels in CUDA source without compiling it. Parameters have their names and types as
/// written, but no sizes. Their `access` is known if the body indexes them by name.
std::vector<Signature> source_signatures(const std::string& source);

std::vector<Signature> ptx_signatures(const std::string& ptx);

/// The name of a source's kernel or variable with the namespaces that it is declared in.
std::string qualified_name(const std::string& source, const std::string& name);

/// The symbol that a variable has in PTX or machine code, given its name with or without its
/// namespaces. Throws CodeError if several fit.
std::string variable_symbol(const std::string& image, const std::string& name);

/// A symbol as C++ spells it; empty if it is not mangled, or is longer than the demangler takes.
std::string demangle(const std::string& symbol);

/// Fills in a kernel's name and its parameters' types from its mangled C++ symbol.
Signature demangled(Signature signature);

/// Fills in what only the source gives: parameter names, and the types of an extern "C" kernel.
Signature with_source(Signature signature, const std::string& source);

/// Finds the kernel whose symbol or name is `entry`. Throws CodeError unless there is exactly one.
Signature pick_kernel(const std::vector<Signature>& kernels, const std::string& entry,
                      const std::string& file);

struct ParameterKind {
  bool pointer = false;
  bool constant = false;
  /// The type of the number, or of the numbers pointed to, if it is a known type.
  std::optional<DType> element;
  std::optional<Half> half;  ///< The same, if it is a float of 16 bits.
};

ParameterKind classify(const KernelParameter& parameter);

/// Throws CodeError, naming the first argument that does not fit.
void check_arguments(const Signature& kernel, const KernelLaunch& launch,
                     const std::vector<Buffer>& buffers);

/// Returns text such as "const float* in".
std::string spelling_of(const KernelParameter& parameter);

}  // namespace lockstep::user
