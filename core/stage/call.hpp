#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/stage/checks.hpp"
#include "core/stage/declaration.hpp"

namespace lockstep {

/// The arithmetic that a stage works in. `extended` is long double, stored as float64.
enum class Precision { float32, float64, extended };

constexpr DType storage_of(Precision precision) {
  return precision == Precision::float32 ? DType::float32 : DType::float64;
}

/// Where a call's first input lies in the whole array that it was cut from.
struct Region {
  Shape offset;
  ArraySpec whole;
};

/// One execution of a stage: all that a backend needs besides the input elements.
struct Call {
  std::string kind;
  const StageDeclaration* stage = nullptr;  ///< The built-in stage; null for a user's code.
  Parameters parameters;
  Precision precision = Precision::float32;
  Region region;
  std::vector<ArraySpec> outputs;
  std::optional<Program> program;
  std::optional<Checks> checks;
  bool digest = false;  ///< Asks for CallStats::digest.
};

/// The numbers that a stage counted, by the names of its declared counters.
using Counts = std::map<std::string, Index>;

/// The precision in which a backend of the given precision runs a stage on this input.
Precision working_precision(const StageDeclaration& stage, const ArraySpec& input,
                            Precision backend);

/// Calls the stage's `derive`, and gives the outputs the types that they have in that precision.
Derivation derive_in(Precision precision, const StageDeclaration& stage, const InputSpecs& inputs,
                     const Parameters& parameters);

/// Makes a call whose inputs are whole arrays, not parts of larger ones.
Call make_call(const StageDeclaration& stage, const InputSpecs& inputs,
               const Parameters& parameters, Precision precision);

/// The index of a built-in stage's named output in `call.outputs`.
std::size_t output_index(const Call& call, std::string_view name);

/// The stage's warning for each of its counters that is not zero.
Names warnings_from(const StageDeclaration& stage, const Counts& counts);

}  // namespace lockstep
