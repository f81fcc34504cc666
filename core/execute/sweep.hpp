#pragma once

#include <string>

#include "core/execute/explorer.hpp"

namespace lockstep::execute {

/// The values to try for one parameter, as they would be typed.
struct Sweep {
  std::string stage;
  std::string parameter;
  Names values;

  /// Reads ID.PARAM=FROM:TO:STEP, with TO included, or ID.PARAM=A,B,C. Throws InputError.
  static Sweep parse(const std::string& text, const std::string& origin);

  /// A line of TOML that lists the values.
  [[nodiscard]] std::string comment() const;

  /// Throws InputError if the stage refuses that value.
  [[nodiscard]] Pipeline with_value(const Pipeline& pipeline, std::size_t index) const;
};

/// Suggests the values of a sweep around a parameter's present value.
std::string usual_sweep(const ParameterDeclaration& parameter, std::optional<double> now);

/// The box that AXIS=INDEX texts leave of an array. Throws InputError.
Box slice_box(const ArraySpec& spec, const Names& slices);

/// What `run_sweep` will give. Throws InputError unless every value gives a result of one shape.
ArraySpec sweep_spec(Explorer& explorer, const Pipeline& pipeline, const Sweep& sweep,
                     const std::string& key, const Names& slices);

/// A key's value for each of the sweep's, along a first axis that is named after the parameter.
/// Axes that are sliced are left out.
Source run_sweep(Explorer& explorer, const MemoryLimit& limit, const Pipeline& pipeline,
                 const Sweep& sweep, const std::string& key, const Names& slices,
                 const Monitor& monitor);

/// Stacks the pipeline's result as it is, and then without each of the stages in turn.
Source run_without_each(Explorer& explorer, const MemoryLimit& limit, const Pipeline& pipeline,
                        const Names& ids, const Names& slices, const Monitor& monitor);

}  // namespace lockstep::execute
