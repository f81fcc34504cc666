#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/array/source.hpp"
#include "core/pipeline/pipeline.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

/// An enabled stage, with every wire resolved to a key: a source's name, or "ID.OUTPUT".
struct Step {
  std::string name;  ///< The stage's id.
  std::string origin;
  Declared declaration;
  Setting code;  ///< For a kernel or a plugin, the table that it is declared from.
  std::map<std::string, std::string> inputs;
  Parameters parameters;
  std::map<std::string, std::string> references;
  std::optional<double> tolerance;
  Names outputs;

  /// The keys of all that it reads.
  [[nodiscard]] Names needs() const;

  /// Its parameters, with those that other stages computed filled in and checked.
  [[nodiscard]] Parameters resolve(const std::function<double(const std::string&)>& scalar) const;

  /// Throws Unavailable if the backend lacks the stage.
  void check_backend(const BackendInfo& backend) const;

  /// What the stage warns of, given its inputs and what it counted.
  [[nodiscard]] Names warnings(const InputSpecs& specs, const Parameters& resolved,
                               const Counts& counts) const;
};

/// A pipeline that is known to fit its data, before any element is read.
struct Plan {
  Sources sources;
  std::vector<Step> steps;
  std::map<std::string, ArraySpec> specs;  ///< Of every key.
  Names targets;                           ///< The key of each output that was asked for.

  /// Whether a step after the one at `index` reads a key.
  [[nodiscard]] bool needed_after(std::size_t index, const std::string& key) const;

  /// The keys of the sources that its steps read.
  [[nodiscard]] Names used_sources() const;

  [[nodiscard]] InputSpecs inputs_of(const Step& step) const;

  /// Throws Unavailable if the backend lacks one of the stages. A reference need not run users'
  /// code.
  void check_backend(const BackendInfo& backend, bool tested = true) const;
};

/// Checks every name, then opens the inputs and checks every shape. With `targets`, the plan has
/// only the steps that they need; a target with no source is the last stage's output.
Plan make_plan(const Pipeline& pipeline, const std::function<Sources(const Pipeline&)>& open_inputs,
               const std::vector<Wire>& targets = {});

/// For a pipeline with no inputs, whose first stage gets the arrays under their ports' names.
Plan plan_on_arrays(Pipeline pipeline, const Arrays& inputs);

Plan plan_of_one_stage(const std::string& kind, const Arrays& inputs,
                       const ParameterValues& parameters = {});

/// The pipeline's own file, and those of its code and its data.
std::vector<std::filesystem::path> files_read(const Pipeline& pipeline, const Sources& inputs);

}  // namespace lockstep
