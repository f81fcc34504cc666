#pragma once

#include "core/api/context.hpp"
#include "core/verify/compare/compare.hpp"
#include "core/verify/compare/sampler.hpp"
#include "core/verify/diagnose/diagnosis.hpp"
#include "core/verify/selftest.hpp"

namespace lockstep::api {

/// How a command compares backends.
struct CheckSettings {
  Names backends;  ///< Each gets a report. With none, the command chooses.
  std::string reference = "cpu64";
  bool require_identical = false;
  Index repeats = usual_repeats;
  bool pictures = false;  ///< Reports get snapshots, and trials keep the arrays of all slabs.
  bool all_drift = false;
  bool follow_solvers = false;
  TrialCallback on_stage;

  [[nodiscard]] Names backends_or(const std::string& usual) const {
    return backends.empty() ? Names{usual} : backends;
  }
  /// A check never falls back to the CPU: if the only backend is a missing GPU, its worker throws
  /// Unavailable, with the `hint` or a usual one.
  [[nodiscard]] CompareOptions options(const Context& context, const std::string& backend,
                                       const char* hint = nullptr) const;
  /// Passes on each trial, and its warnings.
  [[nodiscard]] TrialCallback listener(const Context& context) const;
};

struct CheckResult : Result {
  Reports reports;
};

struct CompareRequest {
  PlannedPipeline subject;
  CheckSettings check;
  std::optional<SampleDesign> sample;  ///< Everything runs, and only parts are checked.
  ReportFiles report;
};

CheckResult compare(const Context& context, const CompareRequest& request);

struct DiagnoseRequest {
  PlannedPipeline subject;
  CheckSettings check;
  std::string stage;  ///< Empty for the first that diverges.
  Path reproducer;    ///< A folder to write one to, unless this is empty.
  ReportFiles report;
  double budget = lockstep::diagnose::usual_budget;
  Names notes;  ///< What the report is to say of where the stage comes from.
};

struct DiagnoseResult : Result {
  lockstep::diagnose::Diagnosis diagnosis;
};

DiagnoseResult diagnose(const Context& context, const DiagnoseRequest& request);

struct SelftestRequest {
  CheckSettings check;  ///< By default every GPU is tested.
  lockstep::selftest::Schedule schedule;
  Path reproducer;
  ReportFiles report;
};

CheckResult selftest(const Context& context, const SelftestRequest& request);

}  // namespace lockstep::api
