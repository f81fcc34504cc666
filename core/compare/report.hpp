#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compare/judge.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

struct StageReport {
  std::string id;
  std::string kind;
  Judgement judgement;  ///< Of the output that fared worst.
  std::string output;   ///< Which that is, if the stage has several.
  ArraySpec spec;       ///< Its axes name the worst element's index.
  double coverage = 0;
  double drift = not_measured;  ///< Relative L2 from the reference's own chain.
  double seconds = not_measured;
  double reference_seconds = not_measured;
  std::optional<double> value;  ///< A scalar first output, as the tested backend gave it.
  Names warnings;

  Index repeats = 0;       ///< How often the tested backend ran it.
  bool repeatable = true;  ///< Each run gave the same bits.
  bool unsteady = false;   ///< The runs differ by more than rounding.
  bool hung = false;
  bool reference_failed = false;  ///< And the stage itself did not.
  Index unwritten = 0;            ///< Elements that still hold the poison.
  std::vector<Fault> faults;

  std::string against;  ///< These two are for a user's code.
  std::string compiler;
};

struct Report {
  BackendInfo backend;
  BackendInfo reference;
  std::vector<StageReport> stages;

  /// The first stage that diverged or failed, or null.
  [[nodiscard]] const StageReport* first_divergence() const;

  /// That of the first divergence, or else the worst.
  [[nodiscard]] Verdict verdict() const;

  [[nodiscard]] ExitStatus exit_status() const;
};

/// A stage's result in a sentence or two.
std::string explain(const StageReport& stage);

/// What a user's code was compared with and compiled by; empty for a built-in stage.
std::string provenance(const StageReport& stage);

/// The whole result in one sentence.
std::string headline(const Report& report);

/// The table and the conclusion, for a terminal.
std::string report_text(const Report& report);

}  // namespace lockstep
