#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/backend/worker/client.hpp"
#include "core/verify/compare/compare.hpp"
#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

struct DiagnoseOptions {
  CompareOptions compare;
  WorkerOptions worker;  ///< For the workers that experiments start.
  std::string stage;     ///< Empty for the first that diverges.
  bool for_reproducer = false;
};

/// The stage on an input that shows the failure, with what a reproducer needs to know of it.
struct FailingCase {
  Step step;
  StageTrial trial;
  bool has_reference = false;
  double timeout = 0;
  std::vector<Signature> kernels;  ///< Of PTX, a cubin or a fatbin.
};

struct Reproducer {
  std::string folder;
  std::optional<bool> still_fails;  ///< Nothing if it could not be run.
  std::string account;              ///< What was run, and what came of it.
};

struct Diagnosis {
  Report report;           ///< Up to the stage that was examined.
  bool examined = false;   ///< False if there was no divergence to examine.
  bool one_stage = false;  ///< The user named the stage.
  Findings findings;
  std::vector<Experiment> experiments;
  std::optional<FailingCase> failing_case;
  std::optional<Reproducer> reproducer;

  [[nodiscard]] ExitStatus exit_status() const;

  /// With the cause and its evidence as notes.
  [[nodiscard]] Report annotated_report() const;
};

/// Compares up to the stage in question, and runs experiments on it.
Diagnosis diagnose_plan(const Plan& plan, const DiagnoseOptions& options,
                        const Observer& observer = {},
                        const std::function<void(const StageTrial&)>& on_stage = {});

/// The likely cause and any other findings, each with its evidence, as lines of plain text.
std::string findings_text(const Findings& findings);

std::string experiments_text(const std::vector<Experiment>& experiments);

/// All of it, for a terminal.
std::string diagnosis_text(const Diagnosis& diagnosis);

}  // namespace lockstep::diagnose
