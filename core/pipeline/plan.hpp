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

/// An enabled stage whose wires are resolved to keys. A key is a source's name or "ID.OUTPUT".
struct Step {
  std::string name;  ///< The stage's id.
  std::string origin;
  Declared declaration;
  Setting code;  ///< For a kernel or a plugin, the TOML table that declares it.
  std::map<std::string, std::string> inputs;
  Parameters parameters;
  std::map<std::string, std::string> references;
  std::optional<double> tolerance;
  Names outputs;

  /// The keys of all the arrays that the step reads, as inputs or as parameters.
  [[nodiscard]] Names needs() const;

  /// The step's parameters, with those that other stages computed filled in and checked.
  [[nodiscard]] Parameters resolve(const std::function<double(const std::string&)>& scalar) const;

  /// Throws Unavailable if the backend lacks the stage.
  void check_backend(const BackendInfo& backend) const;

  /// The stage's warnings, given its inputs and what it counted.
  [[nodiscard]] Names warnings(const InputSpecs& specs, const Parameters& resolved,
                               const Counts& counts) const;
};

struct Plan;

/// Scans that follow each other in time, and that go through a pipeline one by one.
struct Series {
  ArraySpec times;  ///< Its only axis is t, and its attributes give the times.
  std::function<Plan(Index t)> plan_at;
  bool shares_angles = true;
};

/// A pipeline that has been checked against its data's shapes, before any element is read.
struct Plan {
  Sources sources;
  std::vector<Step> steps;
  std::map<std::string, ArraySpec> specs;  ///< The spec of every key.
  Names targets;                           ///< The key of each output that was asked for.
  std::optional<Series> series;  ///< If this is set, the plan is that of the series' first scan.

  /// Whether a step after the one at `index` reads a key.
  [[nodiscard]] bool needed_after(std::size_t index, const std::string& key) const;

  /// The keys of the sources that its steps read.
  [[nodiscard]] Names used_sources() const;

  [[nodiscard]] InputSpecs inputs_of(const Step& step) const;

  /// Throws Unavailable if the backend lacks one of the stages. Only a backend that is `tested`,
  /// and not one that serves as the reference, must be able to run users' code.
  void check_backend(const BackendInfo& backend, bool tested = true) const;
};

/// Checks every name, then opens the inputs and checks every shape. With `targets`, the plan has
/// only the steps that they need. A target with an empty source means the last stage's output.
Plan make_plan(const Pipeline& pipeline, const std::function<Sources(const Pipeline&)>& open_inputs,
               const std::vector<Wire>& targets = {});

/// Plans a pipeline that has no inputs. Its first stage gets the arrays, by the names of its ports.
Plan plan_on_arrays(Pipeline pipeline, const Arrays& inputs);

Plan plan_of_one_stage(const std::string& kind, const Arrays& inputs,
                       const ParameterValues& parameters = {});

/// The paths of the pipeline's own file, its code and its data.
std::vector<std::filesystem::path> files_read(const Pipeline& pipeline, const Sources& inputs);

}  // namespace lockstep
