#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/backend/worker/client.hpp"
#include "core/verify/compare/compare.hpp"
#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

/// The seconds that the search for a defect has, and then the experiments on it.
constexpr double usual_budget = 30;

struct DiagnoseOptions {
  CompareOptions compare;
  WorkerOptions worker;  ///< The options of the workers that experiments start.
  std::string stage;     ///< The stage to examine; empty for the first that diverges.
  bool for_reproducer = false;
  double budget = usual_budget;
};

/// A stage with an input that shows its failure, and what a reproducer needs to know about it.
struct FailingCase {
  Step step;
  StageTrial trial;
  bool has_reference = false;
  double timeout = 0;
  std::vector<Signature> kernels;  ///< The kernels' signatures, for PTX, a cubin or a fatbin.
};

struct Reproducer {
  std::string folder;
  std::optional<bool> still_fails;  ///< It is empty if the reproducer could not be run.
  std::string account;              ///< What was run, and the result.
};

struct Diagnosis {
  Report report;           ///< The comparison, up to the stage that was examined.
  bool examined = false;   ///< False if there was no divergence to examine.
  bool one_stage = false;  ///< The user named the stage.
  Findings findings;
  std::vector<Experiment> experiments;
  std::optional<FailingCase> failing_case;
  std::optional<Reproducer> reproducer;

  [[nodiscard]] ExitStatus exit_status() const;

  /// The report, with the cause and its evidence added as notes.
  [[nodiscard]] Report annotated_report() const;
};

/// Compares up to the chosen or first diverging stage, and runs experiments on that stage. If none
/// diverges, it first searches users' code for a defect that the comparison did not show.
Diagnosis diagnose_plan(const Plan& plan, const DiagnoseOptions& options,
                        const Observer& observer = {},
                        const std::function<void(const StageTrial&)>& on_stage = {});

/// The likely cause and any other findings, each with its evidence, as lines of plain text.
std::string findings_text(const Diagnosis& diagnosis);

std::string experiments_text(const std::vector<Experiment>& experiments);

/// The whole diagnosis, as text for a terminal.
std::string diagnosis_text(const Diagnosis& diagnosis);

}  // namespace lockstep::diagnose
