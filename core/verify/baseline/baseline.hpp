#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/pipeline/plan.hpp"
#include "core/verify/compare/side.hpp"

namespace lockstep::baseline {

/// A kernel's file or a plugin's library, under the name that the recorded pipeline gives it.
struct RecordedCode {
  std::string name;
  std::string origin;  ///< Where it was.
  std::string content;
};

struct RecordedStage {
  std::string name;  ///< The id.
  std::string kind;
  double seconds = 0;
  std::string compiler;
};

/// A recorded run (docs/baselines.md).
struct Baseline {
  std::filesystem::path file;
  std::string created;
  BackendInfo backend;
  bool on_gpu = false;
  int definitions = definitions_revision;  ///< Those that its stages were run by.
  std::string pipeline;                    ///< As TOML.
  std::vector<RecordedCode> code;
  std::vector<RecordedStage> stages;
  Sources inputs;
  Sources outputs;      ///< By "ID.OUTPUT".
  double coverage = 1;  ///< The fraction of the data that the pipeline was run on,
  std::string part;     ///< and which that is.
};

/// `cuda`, or the CPU at its precision if it was recorded there. Never a recorded command.
std::string default_backend(const Baseline& baseline);

/// As a side of a report.
BackendInfo recorded_side(const Baseline& baseline);

/// When it was recorded, and of how much of the data.
Names provenance(const Baseline& baseline);

/// A baseline's pipeline, with its code in a temporary folder. None of that code has run.
class Unpacked {
 public:
  /// Throws InputError if the arrays do not fit the pipeline.
  explicit Unpacked(Baseline baseline);

  /// On the recorded inputs.
  [[nodiscard]] Plan plan_for(const Pipeline& changed) const;

  /// The step with the arrays and the values that the recorded run had for its wires.
  [[nodiscard]] StageCase case_of(const Step& step, const Monitor& monitor) const;

  [[nodiscard]] std::vector<Array> outputs_of(const Step& step, const Monitor& monitor) const;

  /// A sentence on how the step's definition has been corrected since; empty if it has not.
  [[nodiscard]] std::string corrected_since(const Step& step) const;
  [[nodiscard]] bool holds(const std::string& key) const {
    return record.inputs.contains(key) || record.outputs.contains(key);
  }

  Baseline record;
  TemporaryFolder folder;
  Pipeline pipeline;
  Plan plan;
};

}  // namespace lockstep::baseline
