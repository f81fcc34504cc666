#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stage/backend.hpp"
#include "core/verify/compare/snapshot.hpp"

namespace lockstep {

/// A finding on which of two differing results is wrong.
struct Blame {
  enum class Wrong { old_result, new_result, both, neither, unknown };
  Wrong wrong = Wrong::unknown;
  std::string account;  ///< An explanation in a sentence or two.
};

std::string_view name_of(Blame::Wrong wrong);

/// How far one iteration of a solver is from the reference, in relative L2 of its state.
struct IterationError {
  double own = not_measured;    ///< The error of one step from the same state.
  double drift = not_measured;  ///< The distance from the reference's own iterations, if they ran.
};

/// What a report says of a step of a watched program.
struct LaunchReport {
  std::string kernel;
  std::string site;        ///< The line of the program that it came from.
  std::string definition;  ///< The line at which its kernel is defined.
  Names stack;
  std::string cause;
  std::optional<Index> counterpart;  ///< Its number in the good run.
  std::string inputs;                ///< The verdict on what it was given, or "host".
  std::string account;               ///< The same in sentences.
};

/// How many of a watched program's launches were judged.
struct LaunchCounts {
  Index all = 0;
  std::map<std::string, Index> unjudged;  ///< The others, by reason.

  [[nodiscard]] Index judged() const;
};

struct StageReport {
  std::string id;
  std::string kind;
  Judgement judgement;  ///< The judgement of the output that fared worst.
  std::string output;   ///< That output's name, if the stage has several.
  ArraySpec spec;       ///< Its axes name the worst element's index.
  double coverage = 0;
  Index elements_checked = 0;   ///< The number judged, if only parts were sampled.
  double drift = not_measured;  ///< Relative L2 from the reference's own chain.
  double seconds = not_measured;
  double reference_seconds = not_measured;
  std::optional<double> value;  ///< A scalar first output, as the tested backend gave it.
  Names warnings;

  Index repeats = 0;       ///< How often the tested backend ran it.
  bool repeatable = true;  ///< Each run gave the same bits.
  bool unsteady = false;   ///< The runs differ by more than rounding.
  bool hung = false;
  bool nothing_finite = false;    ///< It is inconclusive because no value was finite.
  bool reference_failed = false;  ///< The reference failed, and the stage itself did not.
  Index unwritten = 0;            ///< Elements that still hold the poison.
  std::vector<Fault> faults;

  std::string against;  ///< The reference of a user's code, and then its compiler.
  std::string compiler;

  std::string counterpart = "the reference";  ///< What holds the values that it was judged by.
  std::optional<Index> iteration;  ///< A solver's iteration, a tap's occurrence or a step's number.
  std::string phase;               ///< The failing phase of a solver: "start", "step" or "finish".
  Index iterations = 0;            ///< The number of iterations of a solver that passed.
  std::vector<IterationError> iteration_errors;
  std::string mismatch;  ///< "missing", "extra", "reshaped" or "misplaced".
  std::optional<Blame> blame;
  bool slower = false;  ///< Much slower than it was recorded to be.
  Index cases = 0;      ///< In a self-test, how many were judged, and which of them this is.
  std::string example;
  Names checksums;
  std::optional<Snapshot> snapshot;
  std::optional<LaunchReport> launch;
  bool differs = false;  ///< Its bits differ, though no values may show it.

  /// The id with any iteration, as in "blur" or "blur[3]".
  [[nodiscard]] std::string label() const;
  /// Makes an agreement inconclusive. `what` holds no finite number.
  void note_nothing_finite(const std::string& what);
};

/// What a command calls the two sides, and the things that it judges.
struct Wording {
  std::string tested = "tested";
  std::string reference = "reference";
  std::string item = "stage";
};

/// A fact that two environments disagree on. It is empty on a side that does not state it.
struct Change {
  std::string name;
  std::string before;
  std::string after;
};

struct Report {
  BackendInfo backend;
  BackendInfo reference;
  std::vector<StageReport> stages;
  Wording wording;
  bool over_time = false;  ///< The reference is an earlier run, so what has changed is of interest.
  Names notes;
  std::string unavailable;  ///< Why the backend, one of several, could not be used.
  std::optional<LaunchCounts> launches;

  /// The facts that differ between the reference's environment and the backend's.
  [[nodiscard]] std::vector<Change> changes() const;

  /// The first stage whose bits differ, or null.
  [[nodiscard]] const StageReport* first_difference() const;

  /// The first stage that diverged or failed, or null.
  [[nodiscard]] const StageReport* first_divergence() const;

  /// The verdict of the first divergence, or else the worst verdict.
  [[nodiscard]] Verdict verdict() const;

  [[nodiscard]] ExitStatus exit_status() const;
};

/// The reports of several backends on the same stages.
using Reports = std::vector<Report>;

/// The report that diverges first, or else the one with the worst verdict.
const Report& decisive(const Reports& reports);

/// The notes of all the reports, each once.
Names notes_of(const Reports& reports);

/// A stage's result in a sentence or two.
std::string explain(const StageReport& stage);

/// What a user's code was compared with and compiled by; empty for a built-in stage.
std::string provenance(const StageReport& stage);

/// The whole result in one sentence.
std::string headline(const Report& report);
std::string headline(const Reports& reports);

/// What there is to say of a stage besides its verdict, a sentence for each.
Names remarks(const StageReport& stage);

/// The table and the conclusion, for a terminal.
std::string report_text(const Report& report);
std::string report_text(const Reports& reports);

}  // namespace lockstep
