#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/pipeline/plan.hpp"
#include "core/verify/compare/side.hpp"
#include "core/verify/compare/values.hpp"

namespace lockstep::baseline {

/// A kernel's file or a plugin's library, under the name that the recorded pipeline gives it.
struct RecordedCode {
  std::string name;
  std::string origin;  ///< The path that it was recorded from.
  std::string content;
};

struct RecordedStage {
  std::string name;  ///< The id.
  std::string kind;
  double seconds = 0;
  std::string compiler;
  SlabCut cut;  ///< A replay in the same slabs gives the same bits.
};

/// A recorded run (docs/baselines.md).
struct Baseline {
  std::filesystem::path file;
  std::string created;
  BackendInfo backend;
  bool on_gpu = false;
  int definitions = definitions_revision;  ///< The revision that its stages were run by.
  std::string pipeline;                    ///< The pipeline's TOML text.
  std::vector<RecordedCode> code;
  std::vector<RecordedStage> stages;
  Sources inputs;
  Sources outputs;      ///< The keys are "ID.OUTPUT".
  double coverage = 1;  ///< The fraction of the data that the pipeline was run on.
  std::string part;     ///< A description of that part.
};

/// The backend to verify by default: `cuda`, or the CPU at its precision if it was recorded there.
/// It is never a recorded command.
std::string default_backend(const Baseline& baseline);

/// The baseline as a side of a report.
BackendInfo recorded_side(const Baseline& baseline);

/// Notes on when it was recorded, and of how much of the data.
Names provenance(const Baseline& baseline);

/// A baseline's pipeline, with its code in a temporary folder. None of that code has run.
class Unpacked {
 public:
  /// Throws InputError if the arrays do not fit the pipeline.
  explicit Unpacked(Baseline baseline);

  /// Plans a changed pipeline on the recorded inputs.
  [[nodiscard]] Plan plan_for(const Pipeline& changed) const;

  /// The recorded inputs and outputs together.
  [[nodiscard]] Sources arrays() const;
  /// A part of the step, with the arrays and the values that the recorded run had for its wires.
  [[nodiscard]] StageCase case_of(const Step& step, const StepPart& part,
                                  const Monitor& monitor) const;
  [[nodiscard]] std::vector<Array> outputs_of(const Step& step, const StepPart& part,
                                              const Monitor& monitor) const;
  /// The slabs that a step was recorded in.
  [[nodiscard]] SlabCut cut_of(const Step& step) const;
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
